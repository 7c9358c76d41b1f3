//! A signalbus plugin: it writes a line for each model call that costs more than a limit.

#![deny(unsafe_code)]

#[allow(unsafe_code, dead_code)]
mod host;
#[allow(warnings, unsafe_code, clippy::all)]
mod sys;

use host::{option, Event, File, Host, Result, Template};

// What the host reads as C strings ends with \0.
const NAME: &str = "@NAME@\0";
const HELP: &str = "Reports dear model calls.\0";

/// The host checks these keys in the INI file before any callback runs.
const OPTIONS: &[sys::sb_option] = &[
    option("over\0", sys::SB_OPT_MONEY, "0.01\0", "The limit.\0"),
    option("file\0", sys::SB_OPT_PATH, "-\0", "Where lines go.\0"),
    host::END_OF_OPTIONS,
];

/// The types of event that `handle` gets.
const TYPES: &[&str] = &["ModelCallComplete"];

/// One for each `[plugin NAME]` section. It is dropped when that instance ends.
struct Plugin {
    over_picousd: i64,
    file: File,
    line: Template,
}

impl Plugin {
    fn new(host: &Host) -> Result<Self> {
        Ok(Plugin {
            over_picousd: host.option("over")?.integer,
            file: host.open_file(&host.option("file")?.text)?,
            line: host.template("{agent_name} spent ${cost_usd} on {model}\n")?,
        })
    }

    /// `Error::Fail` or a panic sets the event aside. `Error::Retry` gets it again later.
    fn handle(&mut self, host: &Host, event: &Event) -> Result<()> {
        let cost_picousd = event.model_call().map_or(0, |call| call.cost_picousd);

        if cost_picousd > self.over_picousd {
            host.write(&self.file, &host.render_line(&self.line, event));
        }
        Ok(())
    }

    /// To keep totals across restarts, call `save_state` here and `saved_state` in `new`.
    fn flush(&mut self, _host: &Host) -> Result<()> {
        Ok(())
    }
}
