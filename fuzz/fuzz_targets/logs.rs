//! The four log readers. Whatever packs must read back, with no drift from itself.
#![no_main]

use ctx_sync_fuzz::model::run::{Pack, drift, pack};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Ok(packed) = pack(input, |_, _| Ok(())) else { return };
    let mut bytes = Vec::new();
    let hash = packed.manifest.write(&mut bytes).unwrap();
    let read = Pack::read(hash, &bytes).unwrap();
    assert!(drift::compare(&read, &read, &drift::Options::default()).report.entries.is_empty());
});
