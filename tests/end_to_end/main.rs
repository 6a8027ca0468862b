//! End-to-end tests, in one binary since each link takes seconds.

mod bad_input;
mod built;
mod compare;
mod compare_graphs;
mod compiler;
mod constraint_language;
mod covers;
mod cycles;
mod edits;
mod engines;
mod examples;
mod expansion;
mod explanations;
mod fabrics;
mod generator;
mod graphs;
mod learning;
mod manual;
mod mappings;
mod names;
mod programs;
mod repair;
mod replay;
mod support;
mod view;
mod view_change;
