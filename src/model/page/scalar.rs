//! Types an unquoted scalar: YAML 1.2's core schema, plus timestamps.
//!
//! A number stays text if reading it would lose a digit that was written, so that `1.10` differs
//! from `1.1` and a short sha such as `0123456` or `1234e56` survives.

use chrono::{DateTime, NaiveDate, NaiveTime, SecondsFormat, TimeDelta, Utc};
use serde_json::{Number, Value as Json};

/// Most JSON readers hold numbers as doubles, which are exact up to here.
const MAX_EXACT_INTEGER: u64 = 1 << 53;

const SHORT_SHA_LENGTH: usize = 7;

pub(super) fn resolve(text: &str) -> Json {
    match text {
        _ if is_null(text) => Json::Null,
        "true" | "True" | "TRUE" => Json::Bool(true),
        "false" | "False" | "FALSE" => Json::Bool(false),
        _ => match (number(text), instant(text)) {
            (Some(number), _) => Json::Number(number),
            (_, Some(instant)) => instant.to_rfc3339_opts(SecondsFormat::AutoSi, true).into(),
            _ => text.into(),
        },
    }
}

pub(super) fn is_null(text: &str) -> bool {
    matches!(text, "" | "~" | "null" | "Null" | "NULL")
}

fn number(text: &str) -> Option<Number> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match (text.as_bytes(), unsigned.as_bytes()) {
        ([b'0', b'x', ..], _) => (16, &text[2..]),
        ([b'0', b'o', ..], _) => (8, &text[2..]),
        (_, [b'0', b'0'..=b'9', ..]) => return None,
        (_, [b'0'..=b'9' | b'.', ..]) => (10, unsigned),
        _ => return None,
    };
    if !digits.chars().all(|digit| digit.is_digit(radix)) {
        return float(text).and_then(Number::from_f64);
    }
    let magnitude = i64::from_str_radix(digits, radix).ok()?;
    let sign = if text.starts_with('-') { -1 } else { 1 };
    (magnitude.unsigned_abs() <= MAX_EXACT_INTEGER).then(|| (sign * magnitude).into())
}

fn float(text: &str) -> Option<f64> {
    fn mantissa(text: &str) -> &str {
        text.split(['e', 'E']).next().unwrap_or(text)
    }
    fn significant_digits(text: &str) -> String {
        let digits = mantissa(text).replace(['+', '-', '.'], "");
        digits.trim_matches('0').to_owned()
    }
    let value: f64 = text.parse().ok()?;
    let could_be_sha =
        text.len() >= SHORT_SHA_LENGTH && text.bytes().all(|b| b.is_ascii_hexdigit());
    let fraction = mantissa(text).split_once('.').map_or("", |(_, rest)| rest);
    let ends_in_spare_zero = fraction.len() > 1 && fraction.ends_with('0');
    let is_exact = significant_digits(text) == significant_digits(&format!("{value:e}"));
    (is_exact && !could_be_sha && !ends_in_spare_zero).then_some(value)
}

/// A YAML timestamp. A bare date means midnight, and a time with no zone is in UTC.
fn instant(text: &str) -> Option<DateTime<Utc>> {
    instant_in(text, "%Y-%m-%d", "%H:%M:%S%.f")
}

/// As [`instant`], and also as editors write times, which YAML leaves as text.
pub(super) fn written_instant(text: &str) -> Option<DateTime<Utc>> {
    const DATES: [&str; 3] = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d"];
    const CLOCKS: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];
    let text = text.strip_suffix("UTC").or(text.strip_suffix("GMT")).unwrap_or(text).trim_end();
    DATES.iter().find_map(|date| CLOCKS.iter().find_map(|clock| instant_in(text, date, clock)))
}

fn instant_in(text: &str, date_format: &str, clock_format: &str) -> Option<DateTime<Utc>> {
    if !text.get(..4)?.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let (date, rest) = NaiveDate::parse_and_remainder(text, date_format).ok()?;
    if rest.is_empty() {
        let is_padded = text.len() == "2026-01-02".len();
        return is_padded.then(|| date.and_time(NaiveTime::MIN).and_utc());
    }
    let clock = rest.strip_prefix(['T', 't', ' ', '\t'])?.trim_ascii_start();
    let (time, zone) = NaiveTime::parse_and_remainder(clock, clock_format).ok()?;
    let offset = zone_offset(zone.trim_ascii_start())?;
    Some(date.and_time(time).checked_sub_signed(offset)?.and_utc())
}

fn zone_offset(zone: &str) -> Option<TimeDelta> {
    let (sign, offset) = match zone.split_at_checked(1) {
        _ if matches!(zone, "" | "Z" | "z") => return Some(TimeDelta::zero()),
        Some(("+", offset)) => (1, offset),
        Some(("-", offset)) => (-1, offset),
        _ => return None,
    };
    let (hours, minutes) = match offset.split_once(':') {
        Some(parts) => parts,
        None if offset.len() == 4 => offset.split_at_checked(2)?,
        None => (offset, "0"),
    };
    let part = |digits: &str, limit| digits.parse::<u8>().ok().filter(|part| *part < limit);
    let minutes = i64::from(part(hours, 24)?) * 60 + i64::from(part(minutes, 60)?);
    Some(TimeDelta::minutes(sign * minutes))
}
