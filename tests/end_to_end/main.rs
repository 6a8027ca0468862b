//! End-to-end tests, in one binary since each link takes seconds.

mod bad_input;
mod compiler;
mod engines;
mod examples;
mod expansion;
mod generator;
mod graphs;
mod mappings;
mod programs;
mod support;
