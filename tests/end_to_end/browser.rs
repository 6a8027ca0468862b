//! Driving a page in headless Chromium.

use std::os::unix::fs::MetadataExt;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::Sandbox;

const BROWSER_FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
    --disable-component-update --disable-sync --window-size=1600,1000 --dump-dom";

/// What `driver` sees after each step. The page keeps its policy, with the driver's hash added.
pub(crate) fn drive(sandbox: &Sandbox, page: &str, driver: &str, fragment: &str, steps: &[&[&str]]) -> Vec<Value> {
    // Not a module, so that it listens for errors before the page's own script runs.
    let lines = include_str!("driver.js").lines().chain(driver.lines()).filter(|line| !line.starts_with("import "));
    let script = Vec::from_iter(lines.map(|line| line.trim_start_matches("export "))).join("\n");
    let (hash, steps) = (STANDARD.encode(Sha256::digest(&script)), json!(steps).to_string().replace('<', "\\u003c"));
    let scripts = format!(r#"<script id="steps" type="application/json">{steps}</script><script>{script}</script>"#);
    let page = sandbox.read(page).replacen("script-src", &format!("script-src 'sha256-{hash}'"), 1);
    sandbox.write("driven.html", page + &scripts);

    let profile = tempfile::tempdir().unwrap();
    let is_root = profile.path().metadata().unwrap().uid() == 0;
    let mut browser = sandbox.command("chromium");
    browser.args(BROWSER_FLAGS.split(' ')).args(is_root.then_some("--no-sandbox"));
    browser.arg(format!("--user-data-dir={}", profile.path().display()));
    browser.arg(format!("file://{}{fragment}", sandbox.path("driven.html").display()));
    let output = browser.output().expect("chromium is on PATH, where scripts/setup puts it");
    let dump = String::from_utf8_lossy(&output.stdout);
    let digits = dump.split(':').nth(1).filter(|_| dump.contains(">seen:"));
    let digits =
        digits.unwrap_or_else(|| panic!("the driver did not run: {}", String::from_utf8_lossy(&output.stderr)));
    let bytes = (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap());
    let result: Value = serde_json::from_slice(&Vec::from_iter(bytes)).unwrap();
    assert_eq!(result["errors"], json!([]));
    result["seen"].as_array().unwrap().clone()
}
