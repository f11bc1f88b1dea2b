//! The dependencies that a manifest declares, in each ecosystem's own file.

use anyhow::Result;
use evo_core::text::pattern;
use serde_json::Value;

/// A lockfile, and the package manager that writes it.
pub const LOCKFILES: [(&str, &str); 15] = [
    ("pnpm-lock.yaml", "pnpm"),
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
    ("yarn.lock", "yarn"),
    ("package-lock.json", "npm"),
    ("uv.lock", "uv"),
    ("poetry.lock", "poetry"),
    ("pdm.lock", "pdm"),
    ("Pipfile.lock", "pipenv"),
    ("Cargo.lock", "cargo"),
    ("go.sum", "go"),
    ("Gemfile.lock", "bundler"),
    ("composer.lock", "composer"),
    ("Podfile.lock", "cocoapods"),
    ("Package.resolved", "swiftpm"),
];

#[derive(Clone, Debug, PartialEq)]
pub struct Dependency {
    pub name: String,
    /// As written, such as `^18.2`. Empty if none is.
    pub version: String,
    /// Needed only to develop or test the project, or for an optional feature.
    pub is_minor: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Manifest {
    PackageJson,
    Cargo,
    PyProject,
    Pipfile,
    Requirements,
    GoMod,
    Gemfile,
    Maven,
    Gradle,
    Swift,
    Composer,
    DotNet,
    Mix,
}

impl Manifest {
    pub fn at(path: &str) -> Option<Self> {
        Some(match path.rsplit('/').next()? {
            "package.json" => Self::PackageJson,
            "Cargo.toml" => Self::Cargo,
            "pyproject.toml" => Self::PyProject,
            "Pipfile" => Self::Pipfile,
            "go.mod" => Self::GoMod,
            "Gemfile" | "Podfile" => Self::Gemfile,
            "pom.xml" => Self::Maven,
            "build.gradle" | "build.gradle.kts" | "libs.versions.toml" => Self::Gradle,
            "Package.swift" | "Package.resolved" => Self::Swift,
            "composer.json" => Self::Composer,
            "mix.exs" => Self::Mix,
            "Directory.Packages.props" | "Directory.Build.props" => Self::DotNet,
            name if name.ends_with(".csproj") || name.ends_with(".fsproj") => Self::DotNet,
            name if name.ends_with(".gemspec") => Self::Gemfile,
            name if (name.starts_with("requirements") || path.contains("requirements/"))
                && name.ends_with(".txt") =>
            {
                Self::Requirements
            }
            _ => return None,
        })
    }

    pub fn languages(self) -> &'static [&'static str] {
        match self {
            Self::PackageJson => &["javascript", "typescript"],
            Self::Cargo => &["rust"],
            Self::PyProject | Self::Pipfile | Self::Requirements => &["python"],
            Self::GoMod => &["go"],
            Self::Gemfile => &["ruby"],
            Self::Maven | Self::Gradle => &["java", "kotlin"],
            Self::Swift => &["swift"],
            Self::Composer => &["php"],
            Self::DotNet => &["csharp"],
            Self::Mix => &["elixir"],
        }
    }

    pub fn dependencies(self, text: &str) -> Result<Vec<Dependency>> {
        let matches = |pattern: &regex::Regex| {
            let found = |found: regex::Captures| Dependency {
                name: found["name"].into(),
                version: found.name("version").map_or("", |it| it.as_str()).into(),
                is_minor: found.name("minor").is_some(),
            };
            pattern.captures_iter(text).map(found).collect()
        };
        Ok(match self {
            Self::PackageJson => tables(
                &serde_json::from_str(text)?,
                &["dependencies", "peerDependencies"],
                &["devDependencies", "optionalDependencies"],
            ),
            Self::Cargo => {
                let root: Value = toml::from_str(text)?;
                let targets = root["target"].as_object().into_iter().flat_map(|targets| targets.values());
                let sections = [&root, &root["workspace"]].into_iter().chain(targets);
                sections
                    .flat_map(|section| {
                        tables(section, &["dependencies"], &["dev-dependencies", "build-dependencies"])
                    })
                    .collect()
            }
            Self::PyProject => python_project(&toml::from_str(text)?),
            Self::Pipfile => tables(&toml::from_str(text)?, &["packages"], &["dev-packages"]),
            Self::Requirements => text.lines().filter_map(|line| requirement(line, false)).collect(),
            Self::GoMod => matches(&pattern!(
                r"(?m)^(?:require)?[ \t]+(?<name>[a-z0-9.-]+\.[a-z]+/\S+) v(?<version>\S+)(?<minor> // indirect)?"
            )),
            Self::Gemfile => matches(&pattern!(
                r#"(?m)^[ \t]*(?:gem|pod|\w+\.add_(?:runtime_|(?<minor>development_))?dependency)[ (]+["'](?<name>[^"']+)["'](?:, *["'](?<version>[^"']+))?"#
            )),
            Self::Maven => matches(&pattern!(
                r"<artifactId>(?<name>[^<]+)</artifactId>(?:\s*<version>(?<version>[^<]+))?"
            )),
            Self::Gradle => matches(&pattern!(
                r#"["'](?<name>[a-z][\w-]*(?:\.[\w-]+)+(?::[\w.-]+)?)(?::(?<version>[^"']+))?["']"#
            )),
            Self::Composer => tables(&serde_json::from_str(text)?, &["require"], &["require-dev"]),
            Self::DotNet => matches(&pattern!(
                r#"<Package(?:Reference|Version) +Include="(?<name>[^"]+)"(?: +Version="(?<version>[0-9][^"]*))?"#
            )),
            Self::Mix => matches(&pattern!(r#"\{:(?<name>\w+), *"(?<version>[^"]+)"(?<minor>, *only:)?"#)),
            Self::Swift => matches(&pattern!(
                r#"(?:url:|"location" *:|"repositoryURL" *:) *"[^"]*/(?<name>[^/"]+?)(?:\.git)?"(?:, *from: *"(?<version>[^"]+))?"#
            )),
        })
    }
}

fn tables(root: &Value, main: &[&str], minor: &[&str]) -> Vec<Dependency> {
    let of_table = |key: &&str| {
        let is_minor = minor.contains(key);
        root[*key].as_object().into_iter().flatten().map(move |(name, wanted)| Dependency {
            name: name.clone(),
            version: wanted.as_str().or(wanted["version"].as_str()).unwrap_or_default().into(),
            is_minor: is_minor || wanted["optional"] == true,
        })
    };
    main.iter().chain(minor).flat_map(of_table).collect()
}

fn python_project(root: &Value) -> Vec<Dependency> {
    let listed = |list: &Value, is_minor| -> Vec<Dependency> {
        list.as_array()
            .into_iter()
            .flatten()
            .filter_map(|line| requirement(line.as_str()?, is_minor))
            .collect()
    };
    fn values(table: &Value) -> impl Iterator<Item = &Value> {
        table.as_object().into_iter().flat_map(|table| table.values())
    }
    let poetry = &root["tool"]["poetry"];
    let groups = values(&root["project"]["optional-dependencies"]).chain(values(&root["dependency-groups"]));
    let mut found = listed(&root["project"]["dependencies"], false);
    found.extend(groups.chain([&root["tool"]["uv"]["dev-dependencies"]]).flat_map(|list| listed(list, true)));
    found.extend(tables(poetry, &["dependencies"], &["dev-dependencies"]));
    found.extend(values(&poetry["group"]).flat_map(|group| tables(group, &[], &["dependencies"])));
    found
}

fn requirement(line: &str, is_minor: bool) -> Option<Dependency> {
    let found =
        pattern!(r"\A\s*([A-Za-z0-9][A-Za-z0-9._-]*)(?:\[[^\]]*\])? *([<>=~!][^;#]*)?(?:[;#@ ].*)?\r?\z")
            .captures(line)?;
    let version = found.get(2).map_or("", |version| version.as_str().trim());
    Some(Dependency { name: found[1].to_lowercase().replace('_', "-"), version: version.into(), is_minor })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_ecosystem_is_read() {
        for (file, text, expected) in [
            (
                "package.json",
                r#"{"dependencies": {"vue": "^3.1"}, "devDependencies": {"vite": "5"}}"#,
                "vue ^3.1,vite 5 minor",
            ),
            ("Cargo.toml", "[workspace.dependencies]\naxum = { version = '0.8' }", "axum 0.8"),
            ("pyproject.toml", "[project]\ndependencies = ['Flask[async]>=3; os_name==\"a\"']", "flask >=3"),
            ("requirements/base.txt", "Django==5.1", "django ==5.1"),
            ("requirements-dev.txt", "-r base.txt\r\n# no\r\nDjango==5.1\r\n", "django ==5.1"),
            (
                "go.mod",
                "module a.io/b\nrequire (\n\tgorm.io/gorm v1.2.3 // indirect\n)",
                "gorm.io/gorm 1.2.3 minor",
            ),
            ("composer.json", r#"{"require": {"laravel/framework": "^12.0"}}"#, "laravel/framework ^12.0"),
            ("a.csproj", r#"<PackageReference Include="Serilog" Version="4.2.0" />"#, "Serilog 4.2.0"),
            ("mix.exs", r#"{:credo, "~> 1.7", only: :dev}"#, "credo ~> 1.7 minor"),
            ("Gemfile", "gem 'rails', '~> 7.1'\n# gem 'pg'", "rails ~> 7.1"),
            ("pom.xml", "<artifactId>postgresql</artifactId>\n<version>42</version>", "postgresql 42"),
            ("build.gradle.kts", "implementation(\"io.ktor:ktor-core:2.3\")", "io.ktor:ktor-core 2.3"),
            (
                "Package.swift",
                r#".package(url: "https://a.io/b/GRDB.swift.git", from: "6.0.0")"#,
                "GRDB.swift 6.0.0",
            ),
        ] {
            let show = |it: &Dependency| {
                format!("{} {}{}", it.name, it.version, if it.is_minor { " minor" } else { "" })
            };
            let found = Manifest::at(file).unwrap().dependencies(text).unwrap();
            assert_eq!(found.iter().map(show).collect::<Vec<_>>().join(","), expected);
        }
    }
}
