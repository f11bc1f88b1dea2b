//! The daemon's web side, on loopback: the open counts, the API and the dashboard.

pub mod access;
mod api;
mod dashboard;
mod openapi;

use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use axum::extract::{DefaultBodyLimit, FromRequestParts, Query};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use axum::{Router, middleware};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::engine::Engine;
use crate::engine::Scope;
use crate::inbox;
use crate::ops::{self, Operation};
use crate::store::ProjectId;

const BODY_LIMIT: usize = 16 << 10;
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
        .merge(api::routes())
        .merge(dashboard::routes())
        .fallback(async || {
            Refusal(StatusCode::NOT_FOUND, "no such route; /api/v1/openapi.json lists them".into())
        })
        .layer(DefaultBodyLimit::max(BODY_LIMIT))
        .layer(middleware::from_fn_with_state(Arc::clone(&engine), access::guard))
        .with_state(engine);
    axum::serve(tokio::net::TcpListener::from_std(listener)?, routes).await
}

/// Any error. The guard makes it `{"error": …}`, or a page for a browser.
struct Refusal(StatusCode, String);

#[derive(Serialize, JsonSchema)]
struct Problem {
    error: String,
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, self.1).into_response()
    }
}

/// Operations block, and the runtime's one thread answers hooks.
async fn blocking<T: Send + 'static>(
    engine: &Arc<Engine>,
    work: impl FnOnce(&Engine) -> Result<T> + Send + 'static,
) -> Result<T, Refusal> {
    let worker = Arc::clone(engine);
    let outcome = tokio::task::spawn_blocking(move || work(&worker)).await;
    engine.has_worked.notify_one();
    let outcome = outcome.map_err(|_| {
        Refusal(
            StatusCode::INTERNAL_SERVER_ERROR,
            "skill-evo has a bug here; daemon.log has its place".into(),
        )
    })?;
    outcome.map_err(|error| Refusal(status_of(&error), format!("{error:#}")))
}

fn status_of(error: &anyhow::Error) -> StatusCode {
    match () {
        _ if error.is::<inbox::UnknownProposal>() => StatusCode::NOT_FOUND,
        _ if error.is::<rusqlite::Error>() => StatusCode::INTERNAL_SERVER_ERROR,
        _ => StatusCode::CONFLICT,
    }
}

/// The project that a request is about.
#[derive(Clone)]
struct Place {
    engine: Arc<Engine>,
    folder: PathBuf,
}

#[derive(Deserialize, JsonSchema)]
struct PlaceQuery {
    /// A folder of the project. Default: that of the latest session.
    project: Option<PathBuf>,
}

impl FromRequestParts<Arc<Engine>> for Place {
    type Rejection = Refusal;

    async fn from_request_parts(request: &mut Parts, engine: &Arc<Engine>) -> Result<Self, Refusal> {
        let query = Query::<PlaceQuery>::try_from_uri(&request.uri)
            .map_err(|error| Refusal(StatusCode::BAD_REQUEST, error.body_text()))?;
        let no_project = engine.home.root().to_owned();
        let folder = match query.0.project {
            // Without the token, nobody learns whether a folder exists.
            _ if access::OPEN_ROUTES.contains(&request.uri.path()) => no_project,
            Some(folder)
                if folder.is_absolute()
                    && (folder.is_dir() || is_on_record(engine, folder.clone()).await?) =>
            {
                folder
            }
            Some(_) => {
                return Err(Refusal(
                    StatusCode::NOT_FOUND,
                    "`project` must be the absolute path of a folder".into(),
                ));
            }
            None => blocking(engine, Engine::latest_checkouts)
                .await?
                .into_iter()
                .next()
                .map_or(no_project, |(_, checkout)| checkout),
        };
        Ok(Self { engine: Arc::clone(engine), folder })
    }
}

impl Place {
    async fn perform<O: Operation<Output: Send> + Send + 'static>(
        &self,
        operation: O,
    ) -> Result<O::Output, Refusal> {
        let folder = self.folder.clone();
        blocking(&self.engine, move |engine| ops::perform(engine, &folder, operation)).await
    }
}

async fn is_on_record(engine: &Arc<Engine>, folder: PathBuf) -> Result<bool, Refusal> {
    blocking(
        engine,
        move |engine| Ok(!folder.exists() && Scope::of(engine, &folder)?.id != ProjectId::UNSEEN),
    )
    .await
}
