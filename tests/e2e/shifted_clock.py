"""Sets the clocks of a host's programs, through the preload plugins/shifted_clock.c."""

import struct


class ShiftedClock:
    """Make it before the daemon starts."""

    def __init__(self, host, plugins):
        self.path = host.folder / "clock"
        self.path.write_bytes(bytes(16))
        self.date = self.uptime = 0
        host.env |= {"LD_PRELOAD": str(plugins["shifted_clock"]), "SHIFTED_CLOCK": str(self.path)}
        host.env["ASAN_OPTIONS"] += ":verify_asan_link_order=0"

    def jump(self, seconds):
        """Somebody sets the date."""
        self.date += seconds
        with open(self.path, "r+b") as file:
            file.write(struct.pack("qq", self.date, self.uptime))

    def wait(self, seconds):
        """Time really passes."""
        self.uptime += seconds
        self.jump(seconds)
