//! `curl localhost:7386/status`. Loopback only, and nothing here shows a prompt or a path.

use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use anyhow::{Context, Result};
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use serde_json::json;

use crate::ops::{Engine, catch_up, status};
use crate::text::pattern;

const DEFAULT_PORT: u16 = 7386;

pub fn wanted_port() -> Result<u16> {
    match std::env::var("SKILL_EVO_PORT") {
        Ok(port) if !port.is_empty() => {
            port.trim().parse().context("SKILL_EVO_PORT is not a number from 0 to 65535")
        }
        _ => Ok(DEFAULT_PORT),
    }
}

/// On a free port if the wanted one is busy; `status` gives the address.
pub fn listen() -> Result<TcpListener> {
    let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
    let port = wanted_port()?;
    let listener =
        bind(port).inspect_err(|error| tracing::warn!("port {port}: {error}")).or_else(|_| bind(0))?;
    listener.set_nonblocking(true)?;
    Ok(listener)
}

pub async fn serve(listener: TcpListener, engine: Arc<Engine>) -> std::io::Result<()> {
    let routes = Router::new()
        .route("/status", get(overview))
        .fallback(async || refusal(StatusCode::NOT_FOUND, "no such route; try /status"))
        .layer(middleware::from_fn(local_only))
        .with_state(engine);
    axum::serve(tokio::net::TcpListener::from_std(listener)?, routes).await
}

async fn overview(State(engine): State<Arc<Engine>>) -> Response {
    let current = tokio::task::spawn_blocking(move || {
        catch_up::run_or_log(&engine);
        status::overview(&engine)
    });
    match current.await {
        Ok(Ok(overview)) => Json(overview).into_response(),
        _ => refusal(StatusCode::INTERNAL_SERVER_ERROR, "the status cannot be read; run `skill-evo doctor`"),
    }
}

/// A web page can reach loopback too, through a name of its own that resolves there.
async fn local_only(request: Request, next: Next) -> Response {
    let local = pattern!(r"\A(?:http://)?(?:localhost|127\.0\.0\.1)(?::[0-9]+)?\z");
    let is_local = [header::HOST, header::ORIGIN]
        .into_iter()
        .flat_map(|name| request.headers().get_all(name))
        .all(|name| name.to_str().is_ok_and(|name| local.is_match(name)));
    match is_local {
        true => next.run(request).await,
        false => refusal(StatusCode::FORBIDDEN, "only requests to localhost are served"),
    }
}

fn refusal(code: StatusCode, error: &str) -> Response {
    (code, Json(json!({ "error": error }))).into_response()
}
