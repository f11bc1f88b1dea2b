//! Requests to the sandbox's daemon, written out by hand so that any header can be wrong.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::Value;

use super::Sandbox;

pub struct Web {
    /// Host and port.
    pub host: String,
    pub token: String,
    project: String,
}

impl Sandbox {
    pub fn dashboard(&self) -> String {
        self.cli(&["dashboard", "--no-open"]).ok().trim().into()
    }

    pub fn web(&self) -> Web {
        let address = self.dashboard();
        assert!(address.starts_with("http://127.0.0.1:"), "{address}");
        let (host, rest) = address.strip_prefix("http://").unwrap().split_once("/?token=").unwrap();
        Web { host: host.into(), token: rest[..32].into(), project: self.project.display().to_string() }
    }
}

impl Web {
    /// The status and the body of the answer.
    pub fn raw(&self, request: &str, headers: &str, body: &str) -> (u16, String) {
        let response = self.exchange(request, headers, body);
        (response[9..12].parse().unwrap(), response.split_once("\r\n\r\n").unwrap().1.into())
    }

    pub fn page(&self, name: &str, query: &str) -> String {
        self.text(&format!("GET /dashboard/{name}?project={}&{query}", self.project), "").1
    }

    /// Sends a form of the dashboard, and gives the page that the browser would end on.
    pub fn submit(&self, action: &str, fields: &[(&str, &str)]) -> String {
        let encoded = |text: &str| text.bytes().map(|byte| format!("%{byte:02X}")).collect::<String>();
        let body = Vec::from_iter(fields.iter().map(|(name, value)| format!("{name}={}", encoded(value))));
        let headers = format!(
            "Host: {}\r\nAuthorization: Bearer {}\r\nContent-Type: application/x-www-form-urlencoded",
            self.host, self.token
        );
        let response = self.exchange(
            &format!("POST /dashboard/{action}?project={}", self.project),
            &headers,
            &body.join("&"),
        );
        match response.lines().find_map(|line| line.strip_prefix("location: ")) {
            Some(address) => self.text(&format!("GET {address}"), "").1,
            None => response,
        }
    }

    /// What a page that shows this decision would send with it.
    pub fn fingerprint(&self, id: &str, decision: &str) -> String {
        let question = self
            .json(&format!("GET /api/v1/proposals/{id}?decision={decision}&project={}", self.project), "")
            .1;
        question["fingerprint"].as_str().unwrap_or_else(|| panic!("{question}")).into()
    }

    fn exchange(&self, request: &str, headers: &str, body: &str) -> String {
        let (mut stream, mut response) = (TcpStream::connect(&self.host).unwrap(), String::new());
        let text = format!(
            "{request} HTTP/1.1\r\n{headers}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{body}",
            body.len()
        );
        stream.write_all(text.as_bytes()).unwrap();
        // A refused body may be left unread, which resets the connection after the answer.
        let _ = stream.read_to_string(&mut response);
        response
    }

    pub fn text(&self, request: &str, body: &str) -> (u16, String) {
        self.raw(
            request,
            &format!(
                "Host: {}\r\nAuthorization: Bearer {}\r\nContent-Type: application/json",
                self.host, self.token
            ),
            body,
        )
    }

    #[track_caller]
    pub fn json(&self, request: &str, body: &str) -> (u16, Value) {
        let (code, text) = self.text(request, body);
        (code, serde_json::from_str(&text).unwrap_or_else(|_| panic!("{request}: {code} {text}")))
    }
}
