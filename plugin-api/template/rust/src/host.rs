//! Joins `crate::Plugin` to the C interface, so that the plugin itself is safe Rust.
//!
//! It wraps the host's most used functions. `Host::raw` has the rest, whose contracts are in
//! include/signalbus/host.h. The host fills in every function, so `unwrap` never fails on one.

use crate::sys::{self, sb_host, sb_option, sb_plugin, sb_status, sb_str};
use crate::Plugin;
use std::cell::RefCell;
use std::ffi::{c_void, CString};
use std::mem::{size_of, transmute};
use std::os::raw::c_char;
use std::panic::{self, catch_unwind, AssertUnwindSafe};
use std::ptr::null;
use std::sync::Once;

/// The text goes to the log, so keep secrets and event text out of it.
pub enum Error {
    /// Trying again would not help.
    Fail(String),
    /// Not now: wait, then try the same again.
    Retry(String),
    /// One of the host's functions failed, and has recorded why.
    Host,
}

impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        Error::Fail(error.to_string())
    }
}

pub type Result<T> = std::result::Result<T, Error>;

/// These live for one callback.
pub struct Host<'a>(&'a sb_host);
pub struct Event(*const sys::sb_event);

/// These live as long as the instance: keep them in the `Plugin`, and not in a static.
pub struct Field(*const sys::sb_field);
pub struct File(*mut sys::sb_file);
pub struct Template(*const sys::sb_template);

/// An option's or a field's value. `kind` is a `sys::SB_VALUE_...`.
pub struct Value {
    pub kind: u32,
    pub integer: i64,
    pub number: f64,
    pub text: String,
}

impl Event {
    /// What every event has, such as `seq` and `key`.
    pub fn base(&self) -> &sys::sb_event {
        // SAFETY: the host's event lives for the whole callback.
        unsafe { &*self.0 }
    }

    pub fn model_call(&self) -> Option<&sys::sb_model_call_complete> {
        unsafe { self.cast(sys::SB_KIND_MODEL_CALL_COMPLETE) }
    }

    pub fn tool_call(&self) -> Option<&sys::sb_tool_call_complete> {
        unsafe { self.cast(sys::SB_KIND_TOOL_CALL_COMPLETE) }
    }

    pub fn run(&self) -> Option<&sys::sb_agent_run_complete> {
        unsafe { self.cast(sys::SB_KIND_AGENT_RUN_COMPLETE) }
    }

    /// `T` must be the struct of events of that `kind`.
    unsafe fn cast<T>(&self, kind: u32) -> Option<&T> {
        (self.base().kind == kind).then(|| &*self.0.cast())
    }
}

// SAFETY, for all of these: the types above hold only what the host has handed out, the host copies
// what it keeps of an argument, and text that it returns is copied at once.
impl Host<'_> {
    pub fn raw(&self) -> &sb_host {
        self.0
    }

    pub fn log(&self, message: &str) {
        let message = c_message(message);
        unsafe { self.0.log.unwrap()(self.0, c_str("%s\0"), message.as_ptr()) }
    }

    pub fn option(&self, name: &str) -> Result<Value> {
        let name = CString::new(name)?;
        Ok(unsafe { copy_value(self.0.option.unwrap()(self.0, name.as_ptr())) })
    }

    /// Looks up a field such as "model" or "labels.team", once, for `get`.
    pub fn field(&self, name: &str) -> Result<Field> {
        let name = CString::new(name)?;
        let field = unsafe { self.0.field.unwrap()(self.0, name.as_ptr()) };
        require(!field.is_null()).map(|()| Field(field))
    }

    pub fn get(&self, field: &Field, event: &Event) -> Value {
        unsafe { copy_value(self.0.get.unwrap()(self.0, field.0, event.0)) }
    }

    pub fn json(&self, event: &Event) -> String {
        unsafe { copy_text(self.0.json.unwrap()(self.0, event.0, 0)) }
    }

    pub fn emit_json(&self, json: &str) -> Result<()> {
        let emit = self.0.emit_json.unwrap();
        require_ok(unsafe { emit(self.0, json.as_ptr().cast(), json.len()) })
    }

    pub fn template(&self, text: &str) -> Result<Template> {
        let text = CString::new(text)?;
        let template = unsafe { self.0.template_new.unwrap()(self.0, text.as_ptr()) };
        require(!template.is_null()).map(|()| Template(template))
    }

    /// Escapes each value, so that a newline in an event cannot forge a line.
    pub fn render_line(&self, template: &Template, event: &Event) -> String {
        let render = self.0.render.unwrap();
        unsafe { copy_text(render(self.0, template.0, event.0, sys::SB_ESCAPE_LINE)) }
    }

    /// Call it from `Plugin::new`. The file gets each event's lines once, even after a crash.
    pub fn open_file(&self, path: &str) -> Result<File> {
        let path = CString::new(path)?;
        let file = unsafe { self.0.open_file.unwrap()(self.0, path.as_ptr()) };
        require(!file.is_null()).map(|()| File(file))
    }

    pub fn write(&self, file: &File, lines: &str) {
        unsafe { self.0.write.unwrap()(self.0, file.0, lines.as_ptr().cast(), lines.len()) }
    }

    /// Call it from `Plugin::flush`. The state is stored together with the position in the events.
    pub fn save_state(&self, state: &[u8]) {
        unsafe { self.0.save_state.unwrap()(self.0, state.as_ptr().cast(), state.len()) }
    }

    /// Call it from `Plugin::new`. It is empty at the first start.
    pub fn saved_state(&self) -> Vec<u8> {
        unsafe { copy_bytes(self.0.saved_state.unwrap()(self.0)) }
    }

    fn fail(&self, status: u32, message: &str) -> sb_status {
        let (fail, message) = (self.0.fail.unwrap(), c_message(message));
        unsafe { fail(self.0, status as sb_status, c_str("%s\0"), message.as_ptr()) }
    }
}

fn require(succeeded: bool) -> Result<()> {
    succeeded.then_some(()).ok_or(Error::Host)
}

fn require_ok(status: sb_status) -> Result<()> {
    match status as u32 {
        sys::SB_RETRY => Err(Error::Retry("the host has no room yet".into())),
        other => require(other == sys::SB_OK),
    }
}

fn c_message(message: &str) -> CString {
    CString::new(message.replace('\0', " ")).unwrap_or_default()
}

/// In a constant, a missing \0 stops the build.
const fn c_str(text: &'static str) -> *const c_char {
    assert!(matches!(text.as_bytes(), [.., 0]), "end the text with \\0");
    text.as_ptr().cast()
}

unsafe fn copy_bytes(text: sb_str) -> Vec<u8> {
    if text.ptr.is_null() {
        return Vec::new();
    }
    std::slice::from_raw_parts(text.ptr.cast(), text.len).to_vec()
}

unsafe fn copy_text(text: sb_str) -> String {
    String::from_utf8(copy_bytes(text))
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

unsafe fn copy_value(value: sys::sb_value) -> Value {
    Value {
        kind: value.kind as u32,
        integer: value.integer,
        number: value.number,
        text: copy_text(value.text),
    }
}

thread_local! {
    static LAST_PANIC: RefCell<String> = RefCell::default();
}

/// Keeps only a panic's place for the host, since its message may quote an event.
fn note_panics() {
    let print = panic::take_hook();

    panic::set_hook(Box::new(move |info| {
        if let Some(place) = info.location() {
            LAST_PANIC.with(|last| last.replace(format!("the plugin panicked at {place}")));
        }
        print(info);
    }));
}

/// Every callback goes through this, since a panic must not unwind into C.
unsafe fn callback(host: *const sb_host, work: impl FnOnce(&Host) -> Result<()>) -> sb_status {
    static FIRST_CALL: Once = Once::new();
    let host = Host(&*host);

    FIRST_CALL.call_once(note_panics);
    match catch_unwind(AssertUnwindSafe(|| work(&host))) {
        Ok(Ok(())) => sys::SB_OK as sb_status,
        Ok(Err(Error::Host)) => sys::SB_FAIL as sb_status,
        Ok(Err(Error::Fail(why))) => host.fail(sys::SB_FAIL, &why),
        Ok(Err(Error::Retry(why))) => host.fail(sys::SB_RETRY, &why),
        Err(_) => host.fail(sys::SB_FAIL, &LAST_PANIC.with(RefCell::take)),
    }
}

unsafe extern "C" fn handle(
    host: *const sb_host,
    event: *const sys::sb_event,
    user: *mut c_void,
) -> sb_status {
    // An instance's callbacks never overlap, so this is the only reference.
    let plugin = &mut *user.cast::<Plugin>();

    callback(host, |host| plugin.handle(host, &Event(event)))
}

unsafe extern "C" fn flush(host: *const sb_host, user: *mut c_void) -> sb_status {
    callback(host, |host| (*user.cast::<Plugin>()).flush(host))
}

unsafe extern "C" fn init(host: *const sb_host, user: *mut *mut c_void) -> sb_status {
    callback(host, |host| {
        let on = host.0.on.unwrap();

        *user = Box::into_raw(Box::new(Plugin::new(host)?)).cast();
        for name in crate::TYPES {
            let name = CString::new(*name)?;
            require_ok(on(host.0, name.as_ptr(), Some(handle), *user))?;
        }
        Ok(())
    })
}

unsafe extern "C" fn fini(host: *const sb_host, user: *mut c_void, _finished: i32) -> sb_status {
    callback(host, |_| {
        drop(Box::from_raw(user.cast::<Plugin>()));
        Ok(())
    })
}

// SAFETY: these hold only numbers, pointers and optional functions, all of which may be zero.
pub const END_OF_OPTIONS: sb_option = unsafe { transmute([0u8; size_of::<sb_option>()]) };
const EMPTY_DESCRIPTOR: sb_plugin = unsafe { transmute([0u8; size_of::<sb_plugin>()]) };

/// Declares a key of the INI file. A `default` of "" stands for none.
pub const fn option(
    name: &'static str,
    kind: u32,
    default: &'static str,
    help: &'static str,
) -> sb_option {
    sb_option {
        name: c_str(name),
        type_: kind,
        fallback: if default.is_empty() {
            null()
        } else {
            c_str(default)
        },
        help: c_str(help),
        ..END_OF_OPTIONS
    }
}

#[repr(transparent)]
pub struct Descriptor(sb_plugin);

// SAFETY: it points to constants only.
unsafe impl Sync for Descriptor {}

#[export_name = "signalbus_plugin"]
pub static DESCRIPTOR: Descriptor = Descriptor(sb_plugin {
    size: size_of::<sb_plugin>() as u32,
    abi_major: sys::SB_ABI_MAJOR as u16,
    abi_minor: sys::SB_ABI_MINOR as u16,
    option_size: size_of::<sb_option>() as u64,
    name: c_str(crate::NAME),
    help: c_str(crate::HELP),
    options: crate::OPTIONS.as_ptr(),
    init: Some(init),
    flush: Some(flush),
    fini: Some(fini),
    ..EMPTY_DESCRIPTOR
});
