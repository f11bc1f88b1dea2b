# shellcheck shell=sh
# Finds the two programs, or builds them. Sourced with $plugin and $version set.
: "${plugin:?}" "${version:?}"

# All of the client's profiles share the programs.
shared=${SKILL_EVO_HOME:-$HOME/.skill-evo}
links=$shared/bin/$version
build=$shared/build/$version

has_programs() {
    [ -x "$1/skill-evo" ] && [ -x "$1/skill-evo-hook" ]
}

is_recent_enough() {
    found=$("$1/skill-evo" --version) || return 1
    oldest=$(printf '%s\n' "$version" "${found##* }" | sort -t. -k1,1n -k2,2n -k3,3n | head -n 1)
    [ "$oldest" = "$version" ]
}

# Sets $programs to a folder that holds both: bundled, else installed, else built earlier.
find_programs() {
    programs=$links
    has_programs "$programs" && return 0
    programs=$plugin/native/$(uname -s)-$(uname -m)
    has_programs "$programs" && remember_programs && return 0
    rest=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin:
    while [ -n "$rest" ]; do
        programs=${rest%%:*}
        rest=${rest#*:}
        # A relative entry would run whatever the project at hand ships under our name.
        case $programs in /*) ;; *) continue ;; esac
        has_programs "$programs" && is_recent_enough "$programs" && remember_programs && return 0
    done
    return 1
}

# Links to them, for the hook's fast path. Failing to is no reason not to run them.
remember_programs() {
    programs=$(cd "$programs" && pwd)
    (
        umask 077
        mkdir -p "$links"
        ln -sf "$programs/skill-evo" "$programs/skill-evo-hook" "$links/"
        ln -sf "$version/skill-evo" "$shared/bin/skill-evo"
    )
    return 0
}

# Starts the build unless one runs or has failed today, and sets $waiting to a line for the user.
# shellcheck disable=SC2034 # The caller reads it.
ensure_build() {
    cargo=$(PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin command -v cargo)
    if [ -z "$cargo" ] || [ ! -f "$plugin/source/Cargo.toml" ]; then
        waiting="skill-evo has no programs for this machine yet. Install Rust (rustup.rs) and start a new session, or add its marketplace again with #release after the URL."
    elif [ -n "$(find "$build/failed" -mtime -1)" ]; then
        waiting="skill-evo could not be built: see $build/log. Delete that folder to try again."
    elif ! (umask 077 && mkdir -p "$build"); then
        waiting="skill-evo cannot write to $shared. Mend that, or set SKILL_EVO_HOME."
    else
        waiting="skill-evo is building itself, once, which takes a few minutes. Events are kept meanwhile."
        start_build
    fi
}

start_build() {
    # A lock whose builder is gone, after a restart say, is stale. A new one has a minute to get its id.
    if [ -n "$(find "$build/lock" -prune -mmin +1)" ] && ! kill -0 "$(cat "$build/lock/pid")"; then
        rm -rf "$build/lock"
    fi
    mkdir "$build/lock" || return 0
    has_programs "$links" && return 0
    # Build scripts of other people's crates must not see the client's keys.
    withheld=$(env | sed -nE 's/^(ANTHROPIC[A-Z_0-9]*|CLAUDE[A-Z_0-9]*|[A-Z_0-9]*_(KEY|TOKEN|SECRET|PASSWORD))=.*/-u \1/p')
    # shellcheck disable=SC2046,SC2086 # Variable names hold no spaces.
    (env $withheld $(command -v setsid) nohup "$plugin/libexec/build" "$cargo" "$build" "$links" &) \
        </dev/null >"$build/log" 2>&1
}
