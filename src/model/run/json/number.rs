//! One spelling for each number, without rounding: `1`, `1.0` and `10e-1` are all `1`.

/// Past this many zeros of padding, a number is written with an exponent.
const PADDING: i64 = 40;

/// `None` if `token` is no JSON number.
pub(super) fn canonical(token: &str) -> Option<String> {
    let (sign, unsigned) = token.strip_prefix('-').map_or(("", token), |rest| ("-", rest));
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, "0"));
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|b| b.is_ascii_digit());
    if !is_digits(whole) || !is_digits(fraction) || (whole.len() > 1 && whole.starts_with('0')) {
        return None;
    }
    let exponent: i64 = exponent.parse().ok()?;

    let all = [whole, fraction].concat();
    let trimmed = all.trim_end_matches('0');
    let digits = trimmed.trim_start_matches('0');
    if digits.is_empty() {
        return Some("0".into());
    }
    // The value is `digits` times ten to the `scale`, and `point` of them precede the point.
    let scale = exponent.checked_add(whole.len() as i64 - trimmed.len() as i64)?;
    let point = scale.checked_add(digits.len() as i64)?;
    let zeros = |count: i64| "0".repeat(count as usize);
    Some(if (0..=PADDING).contains(&scale) {
        [sign, digits, &zeros(scale)].concat()
    } else if scale < 0 && point > 0 {
        let (whole, fraction) = digits.split_at(point as usize);
        [sign, whole, ".", fraction].concat()
    } else if (-PADDING..=0).contains(&point) {
        [sign, "0.", &zeros(-point), digits].concat()
    } else {
        format!("{sign}{digits}e{scale}")
    })
}
