//! The server's time, carried forward between its answers. The device's clock may be wrong, so it
//! is only asked how much time has passed.

use lamplight_shared::Stamp;

/// One reading of both of the device's clocks, in milliseconds.
#[derive(Clone, Copy, Default)]
pub struct DeviceTime {
    /// Runs through sleep, but can be set back.
    wall: i64,
    /// Cannot be set back, but may stop during sleep.
    steady: i64,
}

impl DeviceTime {
    pub fn now() -> Self {
        let steady = leptos::prelude::window().performance().map_or(0.0, |clock| clock.now());
        Self { wall: js_sys::Date::now() as i64, steady: steady as i64 }
    }
}

/// Until it is first set, it follows the device.
#[derive(Default)]
pub struct ServerClock {
    server: Stamp,
    device: DeviceTime,
}

impl ServerClock {
    pub fn set(&mut self, server: Stamp, device: DeviceTime) {
        *self = Self { server, device };
    }

    /// Takes whichever clock has run further, so that nothing looks younger than it is.
    pub fn read(&self, device: DeviceTime) -> Stamp {
        let passed = (device.wall - self.device.wall).max(device.steady - self.device.steady);
        self.server + passed / 1000
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seconds_gained(wall: i64, steady: i64) -> i64 {
        let server = Stamp::from_unix(1_800_000_000);
        let mut clock = ServerClock::default();
        clock.set(server, DeviceTime { wall: 86_400_000, steady: 500 });
        clock.read(DeviceTime { wall: 86_400_000 + wall, steady: 500 + steady }) - server
    }

    #[test]
    fn a_device_that_is_decades_out_still_reads_the_servers_time() {
        assert_eq!(seconds_gained(0, 0), 0);
        assert_eq!(seconds_gained(30_000, 30_000), 30);
    }

    #[test]
    fn time_passes_during_sleep() {
        assert_eq!(seconds_gained(7_200_000, 1_000), 7_200);
    }

    #[test]
    fn setting_the_device_back_makes_nothing_younger() {
        assert_eq!(seconds_gained(-3_600_000, 20_000), 20);
    }
}
