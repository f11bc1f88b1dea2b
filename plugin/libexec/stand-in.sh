# shellcheck shell=sh
# What the plugin does until it has its programs: lose no event, show no error, and say why once.
# Sourced after programs.sh.
: "${shared:?}" "${plugin:?}"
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
    if [ -n "$occasion" ] && await_programs; then
        printf '%s' "$payload" | "$programs/skill-evo-hook"
        return
    fi
    (umask 077 && spool "$(data_folder)")
    line=$(state | json_text)
    case $occasion in
    start) [ "${CLAUDE_CODE_SESSION_ATTENDED:-1}" = 0 ] || printf '{"systemMessage":"%s"}' "$line" ;;
    skill)
        printf '{"systemMessage":"%s","hookSpecificOutput":{"hookEventName":"UserPromptExpansion",' "$line"
        printf '"additionalContext":"Tell the user only this, and stop: %s"}}' "$line"
        ;;
    esac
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
