//! Changes one part of a page and no other byte.
