#![no_main]

use ctx_sync_fuzz::{
    model::merge::{Side, merge, merge_with},
    texts,
};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [base, theirs, mine] = texts(input);
    let clean = merge(&base, &theirs, &mine).ok();
    for side in [Side::Theirs, Side::Mine] {
        let settled = merge_with(&base, &theirs, &mine, |_| Some(side)).unwrap();
        assert!(clean.as_ref().is_none_or(|clean| *clean == settled));
    }
});
