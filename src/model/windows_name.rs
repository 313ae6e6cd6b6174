//! The names that a page may have, and a file on Windows may not.

const DEVICES: [&str; 6] = ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"];

/// Why one name of a path would be refused there, or taken for something else.
#[cfg_attr(not(any(windows, test)), expect(dead_code))]
pub fn fault_on_windows(name: &str) -> Option<&'static str> {
    let stem = name.split('.').next().unwrap_or(name);
    if name.contains(|c: char| c < ' ' || r#"<>:"/\|?*"#.contains(c)) {
        Some(r#"Windows allows none of < > : " \ | ? * in a name"#)
    } else if name.ends_with(['.', ' ']) {
        Some("Windows allows no name that ends in a dot or a space")
    } else if is_device(&stem.trim_end().to_uppercase()) {
        Some("Windows keeps that name for a device")
    } else if is_short_name(stem, &name[stem.len()..]) {
        Some("Windows may take that name for the short name of another file")
    } else {
        None
    }
}

fn is_device(stem: &str) -> bool {
    let port = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));
    DEVICES.contains(&stem)
        || port.is_some_and(|it| it.chars().count() == 1 && "0123456789¹²³".contains(it))
}

/// Such as `BILLIN~1.MD`.
fn is_short_name(stem: &str, ending: &str) -> bool {
    let number = stem.rsplit_once('~').map_or("", |(_, number)| number);
    !number.is_empty()
        && number.bytes().all(|byte| byte.is_ascii_digit())
        && stem.chars().count() <= 8
        && ending.chars().count() <= 4
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn devices_streams_drives_and_aliases_are_refused_and_their_lookalikes_are_not() {
        let marked =
            ["C:", "a:b.md", "a.md::$DATA", "..\\a.md", "why?.md", "a\tb", "..", "a.", "a "];
        let devices = ["CON", "nul.md", "Aux .tar.md", "com1.md", "LPT².md", "conout$"];
        for name in marked.into_iter().chain(devices).chain(["SYNC~1", "billin~2.md"]) {
            assert!(fault_on_windows(name).is_some(), "{name}");
        }
        for name in
            ["console.md", "com10.md", "com.md", "a.con", "a~b.md", "release~1.md", "日本.md"]
        {
            assert_eq!(fault_on_windows(name), None, "{name}");
        }
    }
}
