//! Chooses a back end, and opens its device.

use crate::{
    Error, Result, RuntimeSettings,
    backend::{Device, DeviceSettings, backends},
};

/// The device, and the name of its back end.
pub(super) fn open(settings: &RuntimeSettings) -> Result<(&'static str, Box<dyn Device>)> {
    /// Far more would use up the system's threads before one of them failed to start.
    const MAX_HOST_THREADS: usize = 2048;
    if let Some(count) = settings.host_threads
        && !(1..=MAX_HOST_THREADS).contains(&count)
    {
        return Err(Error::Invalid(format!(
            "cannot use {count} threads: GPUCA_THREADS and `host_threads` take 1 to {MAX_HOST_THREADS}"
        )));
    }
    let wanted = DeviceSettings {
        index: settings.device,
        host_threads: settings.host_threads,
        cache_dir: settings.cache_dir.clone(),
    };
    let entries = backends();
    if let Some(name) = &settings.backend {
        let Some(entry) = entries.iter().find(|entry| entry.name == name) else {
            let names: Vec<_> = entries.iter().map(|entry| entry.name).collect();
            return Err(Error::Invalid(format!(
                "unknown back end `{name}`: GPUCA_BACKEND and `Runtime::new` take {}",
                names.join(", ")
            )));
        };
        return match (entry.open)(&wanted) {
            Ok(device) => Ok((entry.name, device)),
            Err(Error::System(reason)) => Err(Error::Unavailable(reason)),
            Err(error) => Err(error),
        };
    }
    let (mut reasons, mut unusable) = (Vec::new(), Vec::new());
    for entry in entries.iter().filter(|entry| entry.rank.is_some()) {
        match (entry.open)(&wanted) {
            Ok(device) => {
                for (other, error) in unusable {
                    let name = entry.name;
                    eprintln!(
                        "gpuca: running on `{name}`, not on `{other}`: {error}\n\
                         gpuca: set GPUCA_BACKEND={name} if that is what you want"
                    );
                }
                return Ok((entry.name, device));
            }
            Err(error) => {
                tracing::info!("not using the `{}` back end: {error}", entry.name);
                reasons.push(format!("\n  {}: {error}", entry.name));
                if !matches!(error, Error::Unavailable(_)) {
                    unusable.push((entry.name, error));
                }
            }
        }
    }
    Err(Error::Unavailable(format!(
        "no back end works here{}",
        reasons.concat()
    )))
}
