//! Properties of the machine that runs the task.

/// Returns the processor's model name, from `/proc/cpuinfo`.
pub fn get_processor_name() -> String {
    let info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let name = info.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    name.map_or("an unknown processor", |(_, name)| name).to_owned()
}
