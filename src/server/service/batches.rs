//! Long replies are made a batch at a time, so that memory does not grow with their length.

use futures_util::{StreamExt, TryStreamExt, stream};

use crate::server::blocking::to_completion;
use crate::server::error::Result;
use crate::server::index::{RepoIndex, State, rows_damaged};
use crate::server::store::{GitRepo, Handle};

/// A row may have a message of 16 KiB.
const BATCH_ROWS: usize = 256;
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
        let reader = git.clone();
        let next = reader.read(move |handle| {
            let (mut batch, mut bytes) = (Vec::new(), 0);
            while bytes < BATCH_BYTES
                && let Some(input) = inputs.next()
            {
                let (item, size) = make(handle, input)?;
                batch.push(item);
                bytes += size;
            }
            Ok(Some((batch, (git, inputs, make))))
        });
        next.await
    })
    .boxed()
}

/// [`batches`], of which two are made at a time.
pub fn parallel_batches<I: Send + 'static, T: Send + 'static>(
    git: &GitRepo,
    inputs: Vec<I>,
    make: fn(&Handle, I) -> Result<(T, usize)>,
) -> Batches<T> {
    const PART_INPUTS: usize = 32;
    let git = git.clone();
    let begin = move |part| {
        let mut rest = batches(&git, part, make);
        // A task of its own: left waiting by a client that stalls, it would keep its turn.
        to_completion(async move { Ok(stream::iter(rest.next().await).chain(rest)) })
    };
    stream::iter(inputs).chunks(PART_INPUTS).map(begin).buffered(2).try_flatten().boxed()
}

/// Up to `limit` items from the index. `fetch` is given the key of the last row so far, and how
/// many more to read; pushes must not change its answers.
pub fn row_batches<K, T, F>(
    index: &RepoIndex,
    limit: usize,
    fetch: impl Fn(Option<K>, usize) -> F + Send + 'static,
) -> Batches<T>
where
    K: Send + 'static,
    T: Send + 'static,
    F: Future<Output = Result<Vec<(K, T)>>> + Send + 'static,
{
    let index = index.clone();
    stream::try_unfold((None, limit), move |(last, left): (Option<K>, usize)| {
        let (index, wanted, is_first) = (index.clone(), left.min(BATCH_ROWS), last.is_none());
        let rows = (left > 0).then(|| fetch(last, wanted));
        async move {
            let Some(rows) = rows else { return Ok(None) };
            let (mut keys, items): (Vec<_>, Vec<_>) = rows.await?.into_iter().unzip();
            let left = if items.len() < wanted { 0 } else { left - wanted };
            // A rebuild that began meanwhile would have looked like the end of the list.
            if left == 0 && !is_first && index.state().await? == State::Dropping {
                return Err(rows_damaged());
            }
            Ok(Some((items, (keys.pop(), left))))
        }
    })
    .boxed()
}
