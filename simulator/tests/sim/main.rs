//! All of the simulator's tests, in one binary so that they link once.
#![cfg(test)]

mod api;
mod ascender;
mod client;
mod controllers;
mod editing;
mod faults;
mod model;
mod recordings;
mod scenario;
mod server;
mod values;
mod websocket;
