//! Headless Chromium, through WebDriver.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use super::Sandbox;

pub struct Browser {
    driver: Child,
    session: String,
}

impl Browser {
    pub fn start(sandbox: &Sandbox) -> Self {
        let mut driver = sandbox
            .command("chromedriver")
            .arg("--port=0")
            .stdout(Stdio::piped())
            .spawn()
            .expect("chromedriver is installed");
        let mut lines = BufReader::new(driver.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
        let port = lines
            .find_map(|line| {
                Some(line.split_once("successfully on port ")?.1.trim_end_matches('.').to_owned())
            })
            .unwrap();
        let mut browser = Self { driver, session: format!("http://127.0.0.1:{port}/session") };
        let mut arguments = vec![
            "--headless",
            "--disable-dev-shm-usage",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ];
        // Chromium does not run as root with its sandbox.
        arguments.extend(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        let wanted = json!({"timeouts": {"implicit": 10_000}, "goog:chromeOptions": {"args": arguments}, "goog:loggingPrefs": {"browser": "ALL"}});
        let id = browser.post("", json!({"capabilities": {"alwaysMatch": wanted}}))["sessionId"].take();
        browser.session += &format!("/{}", id.as_str().unwrap());
        browser
    }

    fn agent() -> ureq::Agent {
        ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().into()
    }

    #[track_caller]
    fn post(&self, path: &str, body: Value) -> Value {
        let mut answer: Value = Self::agent()
            .post(format!("{}{path}", self.session))
            .send_json(body)
            .unwrap()
            .body_mut()
            .read_json()
            .unwrap();
        assert!(answer["value"].get("error").is_none(), "{path}: {}", answer["value"]["message"]);
        answer["value"].take()
    }

    pub fn open(&self, address: &str) {
        self.post("/url", json!({"url": address}));
    }

    pub fn evaluate(&self, expression: &str) -> Value {
        self.post("/execute/sync", json!({"script": format!("return {expression}"), "args": []}))
    }

    pub fn text(&self) -> String {
        self.evaluate("document.body.innerText").as_str().unwrap().into()
    }

    /// The first link or button that begins with these words.
    #[track_caller]
    pub fn click(&self, words: &str) {
        let found = self.post("/element", json!({"using": "xpath", "value": format!("//*[self::a or self::button][starts-with(., '{words}')]")}));
        self.post(
            &format!(
                "/element/{}/click",
                found.as_object().unwrap().values().next().unwrap().as_str().unwrap()
            ),
            json!({}),
        );
    }

    pub fn press(&self, key: &str) {
        let strokes = json!([{"type": "keyDown", "value": key}, {"type": "keyUp", "value": key}]);
        self.post("/actions", json!({"actions": [{"type": "key", "id": "keyboard", "actions": strokes}]}));
    }

    /// Sets the first field of that name.
    pub fn fill(&self, name: &str, value: &str) {
        self.evaluate(&format!("document.querySelector('[name={name}]').value = {}", json!(value)));
    }

    pub fn emulate(&self, width: u32, scheme: &str) {
        let devtools = |command: &str, parameters| {
            self.post("/goog/cdp/execute", json!({"cmd": command, "params": parameters}))
        };
        devtools(
            "Emulation.setDeviceMetricsOverride",
            json!({"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false}),
        );
        devtools(
            "Emulation.setEmulatedMedia",
            json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]}),
        );
    }

    /// What the console has shown since the last look, blocked styles and scripts included.
    pub fn complaints(&self) -> Value {
        self.post("/se/log", json!({"type": "browser"}))
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = Self::agent().delete(&self.session).call();
        let _ = self.driver.kill().and_then(|()| self.driver.wait());
    }
}
