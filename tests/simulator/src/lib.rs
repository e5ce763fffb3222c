//! An AWX controller simulator.
