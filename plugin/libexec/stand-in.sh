# shellcheck shell=sh
# What the plugin does until it has its programs: lose no event, show no error, and say why once.
# Sourced after programs.sh.
: "${shared:?}"
waiting=

# As `Home::locate` in the shim.
data_folder() {
    profile=${CLAUDE_CONFIG_DIR:-$HOME/.claude}
    if [ -n "${SKILL_EVO_HOME:-}" ] || [ "${profile%/}" = "$HOME/.claude" ]; then
        printf '%s' "$shared"
    else
        printf '%s' "$shared/profiles/$profile"
    fi
}

stand_in_for_hook() {
    # A little over the shim's limit, so that the daemon sees that it was too much.
    payload=$(head -c 8388700)
    (umask 077 && spool "$(data_folder)")
    ensure_build
    line=$(printf '%s' "$waiting" | sed 's/[\\"]/\\&/g')
    case $(printf '%s' "$payload" | tr -d ' \n') in
    *'"hook_event_name":"SessionStart"'*)
        [ "${CLAUDE_CODE_SESSION_ATTENDED:-1}" = 0 ] || printf '{"systemMessage":"%s"}' "$line"
        ;;
    *'"command_name":"skill-evo:skill-evo"'*)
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

# A server with no tools, where a missing one would show as an error.
stand_in_for_mcp() {
    while IFS= read -r request; do
        id=$(printf '%s' "$request" | sed -nE 's/.*"id": ?([0-9]+|"[^"]*").*/\1/p')
        case $request in
        *'"initialize"'*)
            answer='"result":{"protocolVersion":"2025-06-18","capabilities":{},"serverInfo":{"name":"skill-evo","version":"0"}}'
            ;;
        *) answer='"error":{"code":-32601,"message":"skill-evo is not built yet"}' ;;
        esac
        [ -z "$id" ] || printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$answer"
    done
}
