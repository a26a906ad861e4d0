//! The density model, which tells apart classes that are not families.

pub mod composition;
