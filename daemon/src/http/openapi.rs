//! Adds a route and its OpenAPI description in one step, from the handler's own types.

use std::sync::Arc;

use axum::extract::{Path, Query};
use axum::routing::{get, post};
use axum::{Json, Router};
use evo_core::model::ProposalId;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Place, PlaceQuery, Problem, Refusal, access};
use crate::engine::Engine;

pub struct Api {
    router: Router<Arc<Engine>>,
    paths: Value,
    schemas: SchemaGenerator,
}

pub trait Answer<T>: Future<Output = Result<T, Refusal>> + Send {}
impl<T, F: Future<Output = Result<T, Refusal>> + Send> Answer<T> for F {}

pub trait Input: DeserializeOwned + JsonSchema + Send + 'static {}
impl<T: DeserializeOwned + JsonSchema + Send + 'static> Input for T {}

impl Api {
    pub fn new() -> Self {
        let settings =
            SchemaSettings::draft2020_12().with(|it| it.definitions_path = "/components/schemas".into());
        Self { router: Router::new(), paths: json!({}), schemas: settings.into_generator() }
    }

    pub fn get<Q: Input, T: Serialize + JsonSchema + 'static, A: Answer<T> + 'static>(
        mut self,
        path: &str,
        summary: &str,
        handle: fn(Place, Q) -> A,
    ) -> Self {
        self.router = self
            .router
            .route(path, get(move |place, Query(query)| async move { handle(place, query).await.map(Json) }));
        self.describe::<Q, T>("get", path, summary)
    }

    pub fn get_one<Q: Input, T: Serialize + JsonSchema + 'static, A: Answer<T> + 'static>(
        mut self,
        path: &str,
        summary: &str,
        handle: fn(Place, ProposalId, Q) -> A,
    ) -> Self {
        self.router = self.router.route(
            path,
            get(move |place, Path(id), Query(query)| async move { handle(place, id, query).await.map(Json) }),
        );
        self.describe::<Q, T>("get", path, summary)
    }

    pub fn post_one<B: Input, T: Serialize + JsonSchema + 'static, A: Answer<T> + 'static>(
        mut self,
        path: &str,
        summary: &str,
        handle: fn(Place, ProposalId, B) -> A,
    ) -> Self {
        self.router = self.router.route(
            path,
            post(move |place, Path(id), Json(body)| async move { handle(place, id, body).await.map(Json) }),
        );
        let body = json!({"required": true, "content": {"application/json": {"schema": self.schemas.subschema_for::<B>()}}});
        self = self.describe::<(), T>("post", path, summary);
        self.paths[path]["post"]["requestBody"] = body;
        self
    }

    fn describe<Q: JsonSchema, T: JsonSchema>(mut self, method: &str, path: &str, summary: &str) -> Self {
        let is_open = access::OPEN_ROUTES.contains(&path);
        let queries = [PlaceQuery::json_schema(&mut self.schemas), Q::json_schema(&mut self.schemas)];
        let fields = queries
            .iter()
            .filter(|_| !is_open)
            .filter_map(|query| query.get("properties")?.as_object())
            .flatten();
        let id = path
            .contains("{id}")
            .then(|| json!({"name": "id", "in": "path", "required": true, "schema": {"type": "string"}}));
        let parameters: Vec<Value> = id
            .into_iter()
            .chain(fields.map(|(name, schema)| json!({"name": name, "in": "query", "schema": schema})))
            .collect();
        let response = |description: &str, schema| json!({"description": description, "content": {"application/json": {"schema": schema}}});
        self.paths[path][method] = json!({
            "summary": summary,
            "parameters": parameters,
            "security": if is_open { json!([]) } else { json!([{"token": []}]) },
            "responses": {"200": response("Done", self.schemas.subschema_for::<T>()), "default": response("Refused", self.schemas.subschema_for::<Problem>())},
        });
        self
    }

    /// The routes, with their description at `path`.
    pub fn finish(mut self, path: &str) -> Router<Arc<Engine>> {
        let description = json!({
            "openapi": "3.1.0",
            "info": {"title": "skill-evo", "version": env!("CARGO_PKG_VERSION")},
            "paths": self.paths,
            "components": {"schemas": self.schemas.take_definitions(true), "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
        })
        .to_string();
        self.router.route(
            path,
            get(async || ([(axum::http::header::CONTENT_TYPE, "application/json")], description)),
        )
    }
}
