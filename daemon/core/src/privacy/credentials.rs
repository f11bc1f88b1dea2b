//! The files that hold credentials and the commands that show them. Nothing of their contents is kept.

use crate::text::pattern;

/// A file whose every value may be a secret.
pub fn is_secrets_file(path: &str) -> bool {
    let secret = pattern!(concat!(
        r"(?:\A|/)(?:[\w.-]*\.env(?:\.[\w.-]+)?|\.envrc|\.dev\.vars|id_(?:rsa|dsa|ecdsa|ed25519)|kubeconfig",
        r"|\.(?:netrc|pgpass|git-credentials|npmrc|pypirc|yarnrc\.yml|htpasswd|my\.cnf|s3cfg|boto|vault-token)",
        r"|\.?(?:[\w.-]*[._-])?(?:secrets?|credentials?|passwords?)(?:[._-][\w.-]*)?\.(?:json|ya?ml|toml|ini|txt|properties|xml|conf|csv)",
        r"|credentials|service[_-]?account[\w.-]*\.json|[\w.-]+\.(?:pem|key|p12|pfx|jks|keystore|tfvars|tfstate|ovpn)",
        r"|\.kube/config|\.docker/config\.json|gh/hosts\.yml|\.?secrets/[^/]+|\.m2/settings\.xml)\z",
    ));
    let is_sample = [".example", ".sample", ".template", ".dist"].iter().any(|end| path.ends_with(end));
    secret.is_match(path) && !is_sample && !matches!(path, "process.env" | "import.meta.env")
}

/// Whether a command shows or writes such a file, or prints the environment.
pub fn reveals_secrets(command: &str) -> bool {
    let words = || command.split(|c: char| c.is_whitespace() || "\"'<>|;&()=".contains(c));
    let handles_text = pattern!(
        r"(?-u)\b(?:cat|bat|head|tail|less|more|grep|rg|sed|awk|cut|sort|diff|show|tee|echo|printf|nl|strings)\b"
    );
    let prints_environment = pattern!(concat!(
        r"(?-u)(?:\A|[\s;&|(/'\x22])(?:printenv\b|(?:env(?: -0)?|export(?: -p)?|set|(?:declare|typeset)(?: -[xp]+)?)\s*(?:\z|[|;&>)'\x22\n]|2>))",
        r"|/proc/[\w$*]+/environ|\bos\.environ(?:\.items\(\))?\s*[):]|\bprocess\.env\s*[),]|\bENV\.(?:to_h|each)|\bGet-ChildItem env:",
        r"|\b(?:docker inspect|docker[ -]compose config|kubectl get secrets?)\b",
    ));
    prints_environment.is_match(command) || (words().any(is_secrets_file) && handles_text.is_match(command))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_of_secrets_are_known_by_name() {
        for command in [
            "cat .env",
            "grep X api/.env.local",
            "echo A=b >> .env",
            "env | sort",
            "printenv A",
            "docker exec api env",
            "/usr/bin/env; false",
            "declare -x",
            "cat /proc/1/environ",
            "node -e 'console.log(process.env)'",
            "python -c 'import os; print(os.environ)'",
        ] {
            assert!(reveals_secrets(command), "{command}");
        }
        for command in ["cat .env.example", "env A=b make", "grep process.env src", "node --env-file=.env a"]
        {
            assert!(!reveals_secrets(command), "{command}");
        }
    }
}
