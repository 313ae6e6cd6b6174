//! The SQL function `contains(text, part)`. SQLite's `instr` is quadratic on repetitive text.

#![expect(unsafe_code, reason = "sqlx has no way to add a function")]

use std::ffi::c_int;
use std::ptr::null_mut;
use std::slice;

use libsqlite3_sys::{
    SQLITE_DETERMINISTIC, SQLITE_UTF8, sqlite3_context, sqlite3_create_function_v2,
    sqlite3_result_int, sqlite3_value, sqlite3_value_blob, sqlite3_value_bytes,
};
use sqlx::SqliteConnection;

pub async fn add_to(connection: &mut SqliteConnection) -> sqlx::Result<()> {
    let mut handle = connection.lock_handle().await?;
    let (db, name) = (handle.as_raw_handle().as_ptr(), c"contains".as_ptr());
    let flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC;
    // SAFETY: the lock keeps the connection's thread out, and the function has no data of its own.
    unsafe {
        sqlite3_create_function_v2(db, name, 2, flags, null_mut(), Some(contains), None, None, None)
    };
    Ok(())
}

unsafe extern "C" fn contains(
    call: *mut sqlite3_context,
    _count: c_int,
    arguments: *mut *mut sqlite3_value,
) {
    // SAFETY: SQLite passes two values, whose bytes last until this returns. An empty one is null.
    unsafe {
        let [text, part] = [0, 1].map(|at| {
            let value = *arguments.add(at);
            let (start, length) = (sqlite3_value_blob(value), sqlite3_value_bytes(value));
            if start.is_null() { &[] } else { slice::from_raw_parts(start.cast(), length as usize) }
        });
        // Preparing to search takes as long as the part is.
        let is_found = part.len() <= text.len() && memchr::memmem::find(text, part).is_some();
        sqlite3_result_int(call, is_found.into());
    }
}
