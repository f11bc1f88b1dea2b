//! The package manager, and the commands that really test, build and lint the project.

use evo_core::text::path::{folder_of, folders_of, join, name_of};
use evo_core::text::pattern;
use serde::{Deserialize, Serialize};

use super::documented::{job_of, managers_in_use};
use super::technologies::is_own;
use crate::manifest::LOCKFILES;
use crate::task_runners::Runner;
use crate::tree::Tree;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Commands {
    pub test: Option<String>,
    pub build: Option<String>,
    pub lint: Option<String>,
}

impl Commands {
    pub fn or(self, other: Self) -> Self {
        Self {
            test: self.test.or(other.test),
            build: self.build.or(other.build),
            lint: self.lint.or(other.lint),
        }
    }

    pub fn labelled(&self) -> [(&'static str, &Option<String>); 3] {
        [("Test", &self.test), ("Build", &self.build), ("Lint", &self.lint)]
    }

    fn each(find: impl Fn(&[&str]) -> Option<String>) -> Self {
        Self {
            test: find(&["test", "tests", "test:unit"]),
            build: find(&["build", "compile"]),
            lint: find(&["lint"]),
        }
    }
}

/// A package manager and the folder where it is run.
pub struct Ecosystem {
    pub manager: &'static str,
    folder: String,
}

/// Each manifest, with the manager that it means where no lockfile says more.
type Manifests = &'static [(&'static str, &'static str)];

/// Languages, the managers that their lockfiles can name, and their manifests.
const ECOSYSTEMS: [(&str, &str, Manifests); 10] = [
    ("typescript javascript", "pnpm bun yarn npm", &[("package.json", "npm")]),
    (
        "python",
        "uv poetry pdm pipenv",
        &[
            ("pyproject.toml", "pip"),
            ("Pipfile", "pipenv"),
            ("requirements.txt", "pip"),
            ("setup.py", "pip"),
            ("manage.py", "pip"),
        ],
    ),
    ("go", "", &[("go.mod", "go")]),
    ("rust", "", &[("Cargo.toml", "cargo")]),
    ("php", "", &[("composer.json", "composer")]),
    ("elixir", "", &[("mix.exs", "mix")]),
    ("csharp", "", &[(".sln", "dotnet"), (".slnx", "dotnet"), (".csproj", "dotnet")]),
    ("ruby", "", &[("Gemfile", "bundler")]),
    (
        "java kotlin",
        "",
        &[
            ("gradlew", "gradle"),
            ("build.gradle.kts", "gradle"),
            ("build.gradle", "gradle"),
            ("pom.xml", "maven"),
        ],
    ),
    ("swift", "", &[("Podfile", "cocoapods"), ("Package.swift", "swiftpm"), ("project.pbxproj", "swiftpm")]),
];

/// That of the most used language, though one at the root comes before one further down.
pub fn ecosystem(tree: &Tree, languages: &[String]) -> Option<Ecosystem> {
    let of_language = |language: &String| {
        let (_, lockers, manifests) =
            ECOSYSTEMS.iter().find(|(names, ..)| names.split(' ').any(|name| name == language))?;
        let is_it = |path: &str, name: &str| {
            if name.starts_with('.') { path.ends_with(name) } else { name_of(path) == name }
        };
        let found = manifests.iter().flat_map(|(name, manager)| {
            tree.files.iter().filter(move |path| is_it(path, name)).map(move |path| (path.as_str(), *manager))
        });
        let (path, plain) = found
            .filter(|(path, _)| is_own(path))
            .min_by_key(|(path, _)| path.trim_end_matches("/project.pbxproj").matches('/').count())?;
        let text = tree.text(path).unwrap_or_default();
        let declared = lockers.split_whitespace().find(|it| text.contains(&format!("\"{it}@")));
        let has =
            |lockfile| folders_of(path).any(|folder| join(folder, lockfile).is_some_and(|it| tree.has(&it)));
        let locked = LOCKFILES
            .iter()
            .find(|(lockfile, manager)| lockers.split(' ').any(|it| it == *manager) && has(lockfile))
            .map(|(_, manager)| *manager);
        // A lockfile may be a stray.
        let in_use = managers_in_use(tree, &Vec::from_iter(lockers.split_whitespace()));
        let locked = match in_use[..] {
            [only] => Some(only),
            _ => locked,
        };
        let configured = lockers.split_whitespace().find(|it| text.contains(&format!("[tool.{it}")));
        let folder =
            if name_of(path) == "project.pbxproj" { folder_of(folder_of(path)) } else { folder_of(path) };
        Some(Ecosystem {
            manager: declared.or(locked).or(configured).unwrap_or(plain),
            folder: folder.into(),
        })
    };
    // Beside another language's manifest, a package.json mostly builds the assets of a Laravel or Rails application.
    let has_backend = tree.has("artisan") || tree.has("bin/rails");
    let builds_assets = |it: &Ecosystem| has_backend && !["composer", "bundler"].contains(&it.manager);
    languages.iter().filter_map(of_language).min_by_key(|it| (!it.folder.is_empty(), builds_assets(it)))
}

/// What the project's scripts and task runners name, and what its tools offer anyway.
pub fn find(tree: &Tree, ecosystem: Option<&Ecosystem>, runners: &[String]) -> (Commands, Commands) {
    let mut named = Commands::default();
    for (runner, program) in [(Runner::Just, "just"), (Runner::Task, "task"), (Runner::Make, "make")] {
        let targets = runner.targets(tree, |path| !path.contains('/'));
        named = named.or(Commands::each(|names| {
            let name = names.iter().find(|name| targets.names.contains(**name))?;
            Some(format!("{program} {name}"))
        }));
    }
    let Some(ecosystem) = ecosystem else { return (named, Commands::default()) };
    let inside = |commands: Commands| {
        let lead = |command: Option<String>| match ecosystem.folder.as_str() {
            "" => command,
            folder => Some(format!("cd {} && {}", shlex::try_quote(folder).ok()?, command?)),
        };
        Commands { test: lead(commands.test), build: lead(commands.build), lint: lead(commands.lint) }
    };
    (inside(ecosystem.scripts(tree)).or(named), inside(ecosystem.usual(tree, runners)))
}

impl Ecosystem {
    fn scripts(&self, tree: &Tree) -> Commands {
        let manifest =
            join(&self.folder, if self.manager == "composer" { "composer.json" } else { "package.json" })
                .and_then(|path| serde_json::from_str::<serde_json::Value>(&tree.text(&path)?).ok());
        let manifest = manifest
            .filter(|_| ["npm", "pnpm", "yarn", "bun", "composer"].contains(&self.manager))
            .unwrap_or_default();
        Commands::each(|names| {
            let name = names.iter().find(|name| {
                let script = manifest["scripts"].get(**name).map(ToString::to_string);
                let only_lints = |script: &str| {
                    name.starts_with("test") && job_of(script) == Some("lint") && !script.contains("&&")
                };
                script.is_some_and(|script| !script.contains("no test specified") && !only_lints(&script))
            })?;
            // `bun test` is Bun's own runner, and not the script.
            let needs_run = self.manager == "bun" || (self.manager == "npm" && *name != "test");
            Some(format!("{}{} {name}", self.manager, if needs_run { " run" } else { "" }))
        })
    }

    fn usual(&self, tree: &Tree, runners: &[String]) -> Commands {
        let has = |name: &str| join(&self.folder, name).is_some_and(|path| tree.has(&path));
        let uses = |name: &str| {
            runners.iter().any(|it| it == name)
                || tree.manifests.iter().any(|it| is_own(&it.path) && it.text.contains(name))
        };
        let first = |choices: &[(bool, &str)]| {
            choices.iter().find(|(holds, _)| *holds).map(|(_, command)| (*command).to_owned())
        };
        let all = |commands: [&str; 3]| {
            commands.map(|command| Some(command.to_owned()).filter(|it| !it.is_empty()))
        };
        let [test, build, lint] = match self.manager {
            "go" => all([
                "go test ./...",
                "go build ./...",
                if has(".golangci.yml") || has(".golangci.yaml") {
                    "golangci-lint run"
                } else {
                    "go vet ./..."
                },
            ]),
            "cargo" => all(["cargo test", "cargo build", "cargo clippy"]),
            "dotnet" => all(["dotnet test", "dotnet build", ""]),
            "mix" => all(["mix test", "mix compile", if uses(":credo") { "mix credo" } else { "" }]),
            "composer" => [
                first(&[
                    (has("artisan"), "php artisan test"),
                    (uses("pestphp/pest"), "vendor/bin/pest"),
                    (uses("phpunit/phpunit"), "vendor/bin/phpunit"),
                ]),
                None,
                first(&[(uses("laravel/pint"), "vendor/bin/pint --test")]),
            ],
            "gradle" | "maven" => {
                let program = first(&[
                    (has("gradlew"), "./gradlew"),
                    (has("mvnw"), "./mvnw"),
                    (self.manager == "maven", "mvn"),
                ])
                .unwrap_or("gradle".into());
                all([
                    &format!("{program} test"),
                    &format!("{program} {}", if self.manager == "maven" { "package" } else { "build" }),
                    "",
                ])
            }
            "bundler" => [
                first(&[
                    (uses("rspec"), "bundle exec rspec"),
                    (has("bin/rails"), "bin/rails test"),
                    (has("Rakefile") && has("test"), "bundle exec rake test"),
                ]),
                None,
                first(&[(has(".rubocop.yml"), "bundle exec rubocop")]),
            ],
            "swiftpm" | "cocoapods" => {
                let scheme = tree
                    .files
                    .iter()
                    .find_map(|path| name_of(path).strip_suffix(".xcscheme"))
                    .and_then(|name| shlex::try_quote(name).ok());
                let xcode = |action| {
                    format!(
                        "xcodebuild {action}{}",
                        scheme.as_ref().map_or(String::new(), |scheme| format!(" -scheme {scheme}"))
                    )
                };
                let lint = if has(".swiftlint.yml") { "swiftlint" } else { "" };
                if has("Package.swift") {
                    all(["swift test", "swift build", lint])
                } else {
                    all([&xcode("test"), &xcode("build"), lint])
                }
            }
            "pip" | "uv" | "poetry" | "pdm" | "pipenv" => {
                let has_tests =
                    tree.files.iter().any(|path| pattern!(r"(?:\A|/)test_[^/]*\.py\z").is_match(path));
                let test = first(&[
                    (uses("pytest"), "pytest"),
                    (has("manage.py"), "python manage.py test"),
                    (has_tests, "python -m unittest"),
                ]);
                let lint =
                    first(&[(uses("ruff") || has("ruff.toml"), "ruff check"), (uses("flake8"), "flake8")]);
                let run = |command: String| {
                    if self.manager == "pip" { command } else { format!("{} run {command}", self.manager) }
                };
                [
                    test.map(run),
                    first(&[(
                        uses("[build-system]") && self.manager != "pip" && self.manager != "pipenv",
                        &format!("{} build", self.manager),
                    )]),
                    lint.map(run),
                ]
            }
            _ => all(["", "", ""]),
        };
        Commands { test, build, lint }
    }
}
