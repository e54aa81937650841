//! The suite that every gpuca back end must pass.
