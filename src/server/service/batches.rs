//! Long replies are made a batch at a time, so that memory does not grow with their length.

use futures_util::{StreamExt, stream};

use crate::server::{
    blocking,
    error::Result,
    store::{GitRepo, Handle},
};

const BATCH_BYTES: usize = 256 << 10;

pub type Batches<T> = stream::BoxStream<'static, Result<Vec<T>>>;

/// Turns `inputs` into items off the async workers. `make` also says how many bytes an item holds.
pub fn batches<I, T, F>(git: &GitRepo, inputs: Vec<I>, make: F) -> Batches<T>
where
    I: Send + 'static,
    T: Send + 'static,
    F: FnMut(&Handle, I) -> Result<(T, usize)> + Send + 'static,
{
    let start = (git.clone(), inputs.into_iter(), make);
    stream::try_unfold(start, async |(git, mut inputs, mut make)| {
        if inputs.len() == 0 {
            return Ok(None);
        }
        blocking::read(move || {
            let (mut batch, mut bytes) = (Vec::new(), 0);
            git.with(|handle| {
                while bytes < BATCH_BYTES
                    && let Some(input) = inputs.next()
                {
                    let (item, size) = make(handle, input)?;
                    batch.push(item);
                    bytes += size;
                }
                Ok(())
            })?;
            Ok(Some((batch, (git, inputs, make))))
        })
        .await
    })
    .boxed()
}
