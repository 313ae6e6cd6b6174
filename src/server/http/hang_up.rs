//! Gives up long work when its client has gone.
//!
//! Actix goes on with a request whose client has closed its side, since some still read the reply.

use std::any::Any;
use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
use std::time::Duration;

use actix_web::HttpRequest;
use actix_web::dev::Extensions;
use actix_web::rt::net::TcpStream;
use rustix::net::{RecvFlags, recv};

use crate::model::api::Code;
use crate::server::error::Result;

/// Work that is quicker than this is finished for those clients too.
const BETWEEN_LOOKS: Duration = Duration::from_millis(250);

struct Socket(RawFd);

pub(super) fn note_socket(connection: &dyn Any, data: &mut Extensions) {
    if let Some(stream) = connection.downcast_ref::<TcpStream>() {
        data.insert(Socket(stream.as_raw_fd()));
    }
}

/// Only a handler may await this, and not a task that outlives it.
pub async fn while_wanted<T>(
    request: &HttpRequest,
    work: impl Future<Output = Result<T>>,
) -> Result<T> {
    let mut work = std::pin::pin!(work);
    loop {
        match tokio::time::timeout(BETWEEN_LOOKS, &mut work).await {
            Ok(result) => return result,
            Err(_) if request.conn_data().is_some_and(is_closed) => {
                let message = "the client closed its connection before the reply was ready";
                return Err(Code::ClientGone.error(message));
            }
            Err(_) => {}
        }
    }
}

#[expect(unsafe_code, reason = "actix lends a handler no socket, and a copy would take a handle")]
fn is_closed(socket: &Socket) -> bool {
    // SAFETY: the connection owns both the socket and the handler that is running this.
    let socket = unsafe { BorrowedFd::borrow_raw(socket.0) };
    matches!(recv(socket, &mut [0; 1], RecvFlags::PEEK | RecvFlags::DONTWAIT), Ok((0, _)))
}
