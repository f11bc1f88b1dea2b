# shellcheck shell=sh
# What the plugin does until it has its programs: lose no event, show no error, and say why once.
# After an update, the older programs go on capturing and guarding.
# Sourced after programs.sh.
: "${shared:?}" "${plugin:?}" "${version:?}"
programs=

# As `Home::locate` in the shim.
data_folder() {
    profile=${CLAUDE_CONFIG_DIR:-$HOME/.claude}
    if [ -n "${SKILL_EVO_HOME:-}" ] || [ "${profile%/}" = "$HOME/.claude" ]; then
        printf '%s' "$shared"
    else
        printf '%s' "$shared/profiles/$profile"
    fi
}

json_text() {
    sed 's/[\\"]/\\&/g'
}

stand_in_for_hook() {
    # A little over the shim's limit, so that the daemon sees that it was too much.
    payload=$(head -c 8388700)
    case $(printf '%s' "$payload" | tr -d ' \n') in
    *'"cursor_version":'*) return ;;
    *'"hook_event_name":"SessionStart"'*) occasion=start ;;
    *'"command_name":"skill-evo:skill-evo"'*) occasion=skill ;;
    *) occasion= ;;
    esac
    case $(uname -s) in MINGW* | MSYS* | CYGWIN*)
        [ "$occasion" = start ] && mkdir -p "$shared" && mkdir "$shared/told-about-wsl" &&
            printf '{"systemMessage":"skill-evo does not run on native Windows. Use Claude Code inside WSL."}'
        return
        ;;
    esac
    if [ -n "$occasion" ] && await_programs 10; then
        printf '%s' "$payload" | "$programs/skill-evo-hook"
        return
    fi
    answer=
    if find_older_programs; then
        answer=$(printf '%s' "$payload" | "$programs/skill-evo-hook")
    else
        (umask 077 && spool "$(data_folder)")
    fi
    line=$(state | json_text)
    case $occasion:${CLAUDE_CODE_SESSION_ATTENDED:-1} in
    start:1) with_message "$answer" "$line" ;;
    skill:*)
        printf '{"systemMessage":"%s","hookSpecificOutput":{"hookEventName":"UserPromptExpansion",' "$line"
        printf '"additionalContext":"Tell the user only this, and stop: %s"}}' "$line"
        ;;
    *) printf '%s' "$answer" ;;
    esac
}

# Usage: with_message ANSWER LINE. Prints the hook's answer, with the line at the start of its message.
with_message() {
    key='"systemMessage":"'
    case $1 in
    *"$key"*) printf '%s' "${1%%"$key"*}$key$2 ${1#*"$key"}" ;;
    '{"'*) printf '%s' "{$key$2\",${1#?}" ;;
    *) printf '%s' "{$key$2\"}" ;;
    esac
}

# The older programs know nothing of the update, so their own `doctor` would find all well.
stand_in_for_command() {
    line=$(state 2>/dev/null)
    if ! find_older_programs 2>/dev/null; then
        echo "$line" >&2
        return 1
    fi
    line="The plugin is version $version, but its programs are still $(version_of "$programs"), which go on capturing and guarding. $line"
    case $* in
    *doctor*--json*) printf '{"checks":[{"link":"versions","health":"broken","detail":"%s"}]}\n' "$(printf '%s' "$line" | json_text)" ;;
    doctor | *' doctor') echo "broken versions     $line" ;;
    *) echo "$line" >&2 && exec "$programs/skill-evo" "$@" ;;
    esac
    return 1
}

# Writes the shim's frame, within the shim's limits.
spool() {
    data=$1
    mkdir -p "$data/spool" || return
    set -- "$data/spool"/*
    if [ $# -ge 10000 ] || [ "$(du -sk "$data/spool" | cut -f 1)" -gt 65536 ]; then
        printf . >>"$data/spool.overflow"
        return
    fi
    delivery=$(od -An -N8 -tx1 /dev/urandom | tr -d ' \n')
    file=$data/spool/$(date +%s)000-$delivery-${#payload}
    {
        printf '%s\0' 'skill-evo frame 1' "$delivery" '' "${CLAUDE_PROJECT_DIR:-}" \
            "${CLAUDE_CODE_SESSION_ATTENDED:-}" "${CLAUDE_CODE_ENTRYPOINT:-}" 0 &&
            printf '%s' "$payload"
    } >"$file.part" && mv "$file.part" "$file.frame" && return
    rm -f "$file.part"
}

# Lists the tools at once, and hands over to the real server at the first call after it has arrived.
stand_in_for_mcp() {
    while IFS= read -r request; do
        # A call's arguments may have an id too, but only the request's own comes first or last.
        id=$(printf '%s\n' "$request" | sed -nE -e 's/^[{]("jsonrpc": ?"2.0", ?)?"id": ?([0-9]+|"[^"]*").*/\2/p' -e t \
            -e 's/.*"id": ?([0-9]+|"[^"]*").*/\1/p')
        case $(printf '%s' "$request" | tr -d ' ') in
        *'"method":"tools/call"'*)
            find_programs && hand_over && return
            answer="\"result\":{\"isError\":true,\"content\":[{\"type\":\"text\",\"text\":\"Not ready: $(state | json_text)\"}]}"
            ;;
        *'"method":"initialize"'*)
            greeting=$request
            answer='"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"skill-evo","version":"0"}}'
            ;;
        *'"method":"tools/list"'*) answer="\"result\":$(cat "$plugin/libexec/tools.json")" ;;
        *'"method":"ping"'*) answer='"result":{}' ;;
        *) answer='"error":{"code":-32601,"message":"Method not found"}' ;;
        esac
        [ -z "$id" ] || printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$answer"
    done
}

# Replays the handshake to the real server, and drops its answer, which the client has had from us.
hand_over() {
    {
        printf '%s\n' "$greeting" '{"jsonrpc":"2.0","method":"notifications/initialized"}' "$request"
        cat
    } | "$programs/skill-evo" mcp | {
        read -r _
        cat
    }
}
