//! The bodies of the pack and drift routes.
