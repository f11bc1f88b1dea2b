# shellcheck shell=sh
# Finds the two programs, or sends for them. Sourced with $plugin and $version set.
: "${plugin:?}" "${version:?}"

# All of the client's profiles share the programs.
shared=${SKILL_EVO_HOME:-$HOME/.skill-evo}
links=$shared/bin/$version
work=$shared/build/$version

has_programs() {
    [ -x "$1/skill-evo" ] && [ -x "$1/skill-evo-hook" ]
}

version_of() {
    found=$("$1/skill-evo" --version) && echo "${found##* }"
}

is_recent_enough() {
    oldest=$(printf '%s\n' "$version" "$(version_of "$1")" | sort -t. -k1,1n -k2,2n -k3,3n | head -n 1)
    [ "$oldest" = "$version" ]
}

# Sets $programs to the first folder on PATH, or cargo's, that passes the test given.
find_installed() {
    rest=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin:
    while [ -n "$rest" ]; do
        programs=${rest%%:*}
        rest=${rest#*:}
        # A relative entry would run whatever the project at hand ships under our name.
        case $programs in /*) ;; *) continue ;; esac
        has_programs "$programs" && "$1" "$programs" && return 0
    done
    return 1
}

# Sets $programs to a folder that holds both: fetched earlier, else bundled, else installed.
find_programs() {
    programs=$links
    has_programs "$programs" && return 0
    programs=$plugin/native/$(uname -s)-$(uname -m)
    has_programs "$programs" && remember_programs && return 0
    find_installed is_recent_enough && remember_programs
}

# Sets $programs to those that were in use before an update.
find_older_programs() {
    programs=$shared/bin/$(dirname "$(readlink "$shared/bin/skill-evo")")
    has_programs "$programs" || find_installed true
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

downloading="skill-evo is downloading its programs, once. Events are kept meanwhile."

# One line on why the programs are not there yet.
state() {
    cat "$work/state" || echo "skill-evo cannot write to $shared. Mend that, or set SKILL_EVO_HOME."
}

# Starts `provide` in the background, unless it is running.
send_for_programs() {
    (umask 077 && mkdir -p "$work") || return 0
    is_abandoned && rm -rf "$work/lock"
    mkdir "$work/lock" || return 0
    has_programs "$links" && rmdir "$work/lock" && return 0
    echo "$downloading" >"$work/state"
    # Nothing that is started here may see the client's keys.
    withheld=$(env | sed -nE 's/^((ANTHROPIC|CLAUDE|OPENAI|CODEX)[A-Z_0-9]*)=.*/-u \1/p')
    # shellcheck disable=SC2046,SC2086 # Variable names hold no spaces.
    (env $withheld $(command -v setsid) nohup "$plugin/libexec/provide" "$version" "$work" "$links" &) \
        </dev/null >"$work/log" 2>&1
}

# The lock's owner was killed, or the machine restarted. A new lock has a minute to get its owner's id.
is_abandoned() {
    if [ -s "$work/lock/pid" ]; then
        ! kill -0 "$(cat "$work/lock/pid")"
    else
        [ -n "$(find "$work/lock" -prune -mmin +1)" ]
    fi
}

# Usage: await_programs SECONDS. Succeeds once the programs are there. It waits for a download, but not for a build.
await_programs() {
    send_for_programs
    tries=$(($1 * 10))
    while [ $((tries -= 1)) -gt 0 ] && [ -d "$work/lock" ] && [ "$(cat "$work/state")" = "$downloading" ]; do
        is_abandoned && break
        sleep 0.1
    done
    find_programs
}
