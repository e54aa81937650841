//! The CPU executor and the race checker of gpuca.
