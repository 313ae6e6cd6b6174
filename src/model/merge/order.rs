//! Merges the order of the base's lines. An order gives for each line the one that follows it.

/// Every line once, or the lines whose followers the two orders do not agree on.
pub fn merge(theirs: &[usize], mine: &[usize]) -> Result<Vec<usize>, Vec<usize>> {
    let changed = |next: &[usize], line: usize| next[line] != line + 1;
    let lines = 0..theirs.len();
    let is_disputed =
        |&line: &usize| changed(theirs, line) && changed(mine, line) && theirs[line] != mine[line];
    let disputed: Vec<_> = lines.clone().filter(is_disputed).collect();
    if !disputed.is_empty() {
        return Err(disputed);
    }
    let next: Vec<_> = lines
        .clone()
        .map(|line| if changed(mine, line) { mine[line] } else { theirs[line] })
        .collect();
    let order = follow(&next);
    // Moves that cross each other leave some lines in a ring of their own.
    if order.len() == next.len() && order.last() == Some(&(next.len() - 1)) {
        Ok(order)
    } else {
        Err(lines.filter(|&line| line > 0 && changed(mine, line)).collect())
    }
}

pub fn follow(next: &[usize]) -> Vec<usize> {
    let onward = |&line: &usize| Some(next[line]).filter(|&next_line| next_line < next.len());
    std::iter::successors(Some(0), onward).take(next.len()).collect()
}

/// Takes back each move that gave another follower to a line for which `unwanted` holds.
pub fn without_moves(next: &[usize], unwanted: impl Fn(usize) -> bool) -> Vec<usize> {
    let mut next = next.to_vec();
    for mut line in (0..next.len()).filter(|&line| unwanted(line)) {
        // The follower that it took was taken from another line, and so on round.
        while next[line] != line + 1 {
            line = std::mem::replace(&mut next[line], line + 1) - 1;
        }
    }
    next
}
