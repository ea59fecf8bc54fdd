//! Data cache sizes by CPU name. LLVM's own figures are the same for every x86 CPU.

/// L1, L2 and L3 sizes in KiB, by prefix of LLVM's name for the CPU, with `_` spelled `-`. The
/// first match applies. A CPU without an L3 cache repeats the size of its L2 cache.
const CACHES: &[(&[&str], [u64; 3])] = &[
    // AMD
    (&["znver1"], [32, 512, 8192]),
    (&["znver2"], [32, 512, 16384]),
    (&["znver3"], [32, 512, 32768]),
    (&["znver4"], [32, 1024, 32768]),
    (&["znver"], [48, 1024, 32768]),
    (&["bdver4"], [32, 1024, 1024]),
    (&["bdver"], [16, 1024, 8192]),
    (&["btver"], [32, 512, 2048]),
    (&["amdfam10", "barcelona"], [64, 512, 2048]),
    (&["k8", "opteron", "athlon"], [64, 512, 512]),
    // Intel Core and Xeon
    (&["skylake-avx512", "skx", "cascadelake", "cooperlake", "x86-64-v4"], [32, 1024, 16384]),
    (&["core2", "core-2-duo", "penryn", "yonah"], [32, 2048, 4096]),
    (&["nehalem", "westmere", "sandybridge", "ivybridge", "corei7", "core-"], [32, 256, 8192]),
    (&["haswell", "broadwell", "skylake", "cannonlake"], [32, 256, 8192]),
    (&["icelake-client", "rocketlake"], [48, 512, 8192]),
    (&["icelake-server", "tigerlake", "alderlake"], [48, 1280, 16384]),
    (&["raptorlake", "meteorlake", "arrowlake", "lunarlake"], [48, 2048, 16384]),
    (&["pantherlake", "wildcatlake", "novalake"], [48, 2048, 16384]),
    (&["sapphirerapids", "emeraldrapids", "graniterapids", "diamondrapids"], [48, 2048, 32768]),
    // Intel Atom and Xeon Phi
    (&["sierraforest", "grandridge", "clearwaterforest", "gracemont"], [32, 1024, 16384]),
    (&["tremont"], [32, 512, 4096]),
    (&["atom", "bonnell", "silvermont", "slm", "goldmont"], [24, 512, 1024]),
    (&["knl", "knm", "mic-avx512"], [32, 512, 1024]),
    // AArch64
    (&["neoverse-e1"], [32, 256, 4096]),
    (&["neoverse", "grace", "cobalt", "olympus"], [64, 1024, 32768]),
    (&["ampere1"], [64, 2048, 16384]),
    (&["cortex-x", "c1-ultra", "c1-premium", "gb10"], [64, 1024, 8192]),
    (&["cortex-a720", "cortex-a725"], [32, 256, 4096]),
    (&["cortex-a72", "cortex-a73", "cortex-a57"], [32, 512, 2048]),
    (&["cortex-a7", "c1-pro"], [32, 256, 4096]),
    (&["cortex-a3", "cortex-a5", "cortex-a6", "c1-nano"], [32, 128, 1024]),
    (&["a64fx"], [64, 640, 8192]),
    (&["thunderx2", "thunderx3"], [32, 256, 32768]),
    (&["tsv110"], [64, 512, 32768]),
    (&["oryon"], [96, 3072, 12288]),
    (&["cyclone", "apple-a7", "apple-a8", "apple-a9"], [64, 512, 4096]),
    (&["apple"], [128, 3072, 12288]),
];

/// Small enough for most machines that run portable code.
const DEFAULT_CACHES: [u64; 3] = [32, 512, 8192];

/// The L1, L2 and L3 sizes in bytes of the first of `cpus` that the table has.
pub fn cache_bytes<'a>(cpus: impl IntoIterator<Item = &'a str>) -> [u64; 3] {
    let find_row = |cpu: &str| {
        let cpu = cpu.replace('_', "-");
        CACHES.iter().find(|(prefixes, _)| prefixes.iter().any(|prefix| cpu.starts_with(prefix)))
    };
    cpus.into_iter().find_map(find_row).map_or(DEFAULT_CACHES, |row| row.1).map(|kib| kib << 10)
}

#[cfg(test)]
mod tests {
    use super::cache_bytes;

    #[test]
    fn most_specific_prefix_applies() {
        assert_eq!(cache_bytes(["skylake"])[1], 256 << 10);
        assert_eq!(cache_bytes(["skylake-avx512"])[1], 1024 << 10);
        assert_eq!(cache_bytes(["generic", "znver5"])[0], 48 << 10);
        assert_eq!(cache_bytes(["generic"]), cache_bytes([]));
    }

    #[test]
    fn aliases_have_the_same_sizes() {
        let aliases = [
            ["skylake_avx512", "skx"],
            ["icelake_server", "icelake-server"],
            ["core-avx2", "haswell"],
            ["core_2nd_gen_avx", "sandybridge"],
            ["core_2_duo_sse4_1", "penryn"],
            ["mic_avx512", "knl"],
            ["cobalt-100", "neoverse-n2"],
        ];
        for [alias, name] in aliases {
            assert_eq!(cache_bytes([alias]), cache_bytes([name]), "{alias}");
        }
    }
}
