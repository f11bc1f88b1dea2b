//! Wordings that leave no doubt either way.

use crate::text::pattern;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Plain {
    /// "remember:", "from now on".
    Request,
    /// "always run the linter first".
    Rule,
    Correction,
    /// Looks like a correction and is none: "no idea", "my mistake, I meant staging".
    Harmless,
}

/// `words` is as `Prose` leaves it.
pub fn read(words: &str) -> Option<Plain> {
    let own_slip = pattern!(concat!(
        r"\A(?:(?:oh|ah|oops|sorry|no|wait)[ ,.!]+)*(?:my (?:mistake|bad|fault)|(?:sorry|oops),? i meant|i was wrong|i misspoke)",
        r"|\A(?:抱歉|不好意思|哦)?[，, ]*我(?:刚才|剛才|剛剛)?(?:说|說|打|写|寫|搞|弄)[错錯]了",
    ));
    let request = pattern!(concat!(
        r"(?:\A|[.!\n,] *|(?:please|and|also) )(?:remember(?: ?[:：,]| th(?:is|at)(?-u:\b)| to (?:always|never))|note to self)",
        r"|(?:\A|[.!\n,] *|please )(?:log|note|memori[sz]e) this(?: ?[:：.!]| *\z| (?:as a )?(?:lesson|rule|correction)| for)",
        r"|from now on|going forward|(?:in (?:the )?future|next time),? (?:please|always|never|don't|do not|use|put|run|ask|make sure)",
        r"|(?:\A|[，。！,.\s请請要你])(?:[记記]住(?:[:：，,。！!]|[这這]|不要|[别別]|\z)|[记記]下[来來])|[从從](?:现在|現在|今)(?:开始|開始|起|以[后後])",
        r"|(?:\A|[，。！,.\s])(?:以[后後]|今[后後]|下次)[^，。？?]{0,12}(?:都|一律|不要|[别別]|[请請]|[记記]得|必[须須]|要|用)",
        r"|(?:\A|[.!\n,] *|(?:please|and|also|you|let's|lets|we|should|to) )(?:add|put|write|record|note|save|document|capture|include) ",
        r"(?:th(?:is|at|ese|ose)|it|an? (?:note|rule|line|reminder|learning))(?-u:\b)[^.\n]{0,80}?(?-u:\b)(?:to|in|into) (?:the |your |our |my )?",
        r"@?(?:[./a-z]*(?:claude|agents)(?:\.local)?\.md|rules|instructions|your memory)(?-u:\b)|[写寫加记記][进進到入] ?(?:claude|agents)\.md",
        r"|今後は|これからは|覚えておいて|앞으로는|기억해",
    ));
    let correction = pattern!(concat!(
        r"\A(?:no+|nope|nah)(?:[ ,.!]+no)*(?: *[,.!;:—–-]+ *| )(?:please |just |we |you should |always )?",
        r"(?:use|don't|do not|never|not |stop|that's not|that is not|i (?:said|meant|asked|want)|put|run|keep|it should)",
        r"|\Ano (?:[a-z-]+ ){1,3}in (?:this|the|our) (?:codebase|code base|repo|repository|project)",
        r"|(?-u:\b)i(?:'ve| have)?(?: already| just)? (?:told|asked) you|as i (?:already )?(?:said|told you)|how many times (?:do|have|must) i",
        r"|(?:\A|[.!,\n] *)(?:that|this)(?:'s| is) (?:wrong|incorrect|not (?:right|correct|what i))|\Awrong(?-u:\b)",
        r"|(?:\A|[.!,\n] *|but )you (?:missed|forgot|ignored|broke|should(?:n't| not)? have|were supposed to)",
        r"|\A(?:please )?(?:don't|do not|stop) (?:use|using|adding|doing|writing|running)(?-u:\b)|\Aactually,? (?:use|don't|we use)",
        r"|\A(?:please |we )?use [^\s,]+(?: here)?,? (?:not|instead of|rather than) ",
        r"|\A不[对對是][，,。！!\s]|\A不[，,]|\A(?:你|[这這][样樣]?)?(?:搞|弄|做|写|寫|理解)?[错錯]了|我(?:不是|都|已[经經]|之前)?(?:跟你)?[说說](?:[过過]|了)|告[诉訴][过過]?你",
        r"|\A(?:[请請])?(?:不要|[别別])再?(?:用|使用)|\A(?:应该|應該)用|\A(?:違う|違います|そうじゃな|そうではな|いや、)|\A(?:아니[,요야]|그게 아니)",
    ));
    let rule = pattern!(concat!(
        r"(?:\A|[.!\n] +|\n)(?:please |we |you (?:should|must) )?(?:always|never) ",
        r"(?:use|run|add|write|put|keep|commit|push|edit|touch|ask|check|prefer|call|read|create|delete|import|mock|make|do)(?-u:\b)",
        r"|\A(?:永[远遠]|始[终終]|一律|[总總]是)(?:不要|[别別]|用|使用|先|要)",
    ));
    let harmless =
        pattern!(r"\A(?:no idea|no clue|not sure|不知道)[^,.;，。]{0,40}[.!。！]*\z|\A(?:no|nope)[.!]*\z");
    let readings = [
        (request, Plain::Request),
        (own_slip, Plain::Harmless),
        (correction, Plain::Correction),
        (rule, Plain::Rule),
        (harmless, Plain::Harmless),
    ];
    readings.into_iter().find(|(pattern, _)| pattern.is_match(words.trim())).map(|(_, plain)| plain)
}

/// A clause that has only small words and courtesies refuses nothing, whatever its "no": "No, that's all,
/// thanks." So only what follows such clauses is judged.
pub fn without_courtesies(words: &str) -> &str {
    let courtesy = pattern!(concat!(
        r"(?i)(?-u:\b)(?:thanks?|thx|ty|cheers|appreciated?|good|fine|great|perfect|ok|okay|alright|nice|enough|done|set|all|else|further",
        r"|worr(?:y|ies)|problemo?|probs?|rush|hurry|stress|harm|deal|need|apologi[sz]e|never ?mind|bother|works|do|everything)(?-u:\b)",
        r"|[谢謝]{2}|[没沒](?:问题|問題|事|关系|關係|有了)|不用了|不客[气氣]|可以了|就[这這][样樣]",
    ));
    let small = pattern!(concat!(
        r"(?i)(?-u:\b)(?:no+|nope|nah|yes|nothing|that|this|it|i|we|you|is|are|am|was|will|would|should|be|for|now|today|a|an|the|to|at|about|so|very",
        r"|much|lot|big|more|just|really|looks|sounds|seems|as|and|me|here|moment|think|s|m|re|ll|d)(?-u:\b)|[不啦了吧]",
    ));
    // These negate a courtesy that is itself a trouble. Any other "not" or "don't" is a complaint.
    let reassuring = pattern!(r"(?i)\A\W*(?:not (?:a|to)|don['’]?t (?:worry|bother))(?-u:\b)");
    let complaint = pattern!(
        r"(?i)no good|not (?:a )?(?:good|great|fine)|do (?:it|this|that|all|everything)|need (?:more|it|that|this|all)"
    );
    let mut polite_to = 0;
    for clause in pattern!(r"[^,.!;:—–，。！\n]+[,.!;:—–，。！\s]*").find_iter(words) {
        let text = clause.as_str();
        let rest =
            small.replace_all(&courtesy.replace_all(&reassuring.replace(text, ""), ""), "").into_owned();
        if rest.contains(char::is_alphanumeric) || complaint.is_match(text) {
            break;
        }
        if courtesy.is_match(text) || reassuring.is_match(text) {
            polite_to = clause.end();
        }
    }
    // Praise by itself is judged as that.
    let opens_with_no = pattern!(r"(?i)\A\W*(?:no|nah|don|never|[不没沒])").is_match(words);
    if opens_with_no { &words[polite_to..] } else { words }
}

/// Whether a correction names a tool or a style to use or to avoid, or says that it was given before.
/// "No, use the other file" points at something in the task, and does neither.
pub fn corrects_a_habit(correction: &str) -> bool {
    let choice = pattern!(concat!(
        r"\A(?:(?:no+|nope|nah|actually)[ ,.!;:—–-]+)?(?:please |just |we |you should |always |never |don't |do not |stop )?us(?:e|ing) ([^\s,]+)",
        r"|\A(?:不[对對是]?[，,。！!\s]+)?(?:[这這][里裡]|[请請]|不要|[别別]|[应應][该該])*再?使?用 ?([a-z][^\s，。]*)",
    ));
    let pointers = ["the", "this", "that", "these", "those", "it", "them", "a", "an", "my", "option"];
    let named = choice.captures(correction.trim()).and_then(|found| found.iter().skip(1).flatten().next());
    let said_before = pattern!(
        r"(?:already|i've|i have) told you|how many times|我(?:都|已[经經]|之前)?(?:跟你)?[说說][过過]"
    );
    named.is_some_and(|word| !pointers.contains(&word.as_str())) || said_before.is_match(correction)
}

pub fn asks_for_a_note(request: &str) -> bool {
    pattern!(r"remember|note to self|(?:log|note|memori[sz]e) this|记住|记下|覚えて|기억").is_match(request)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_all(expected: Option<Plain>, cases: &[&str]) {
        for words in cases {
            assert_eq!(read(words), expected, "{words}");
        }
    }

    #[test]
    fn plain_corrections() {
        assert_all(
            Some(Plain::Correction),
            &[
                "no, use pnpm here",
                "i told you to keep it short",
                "no semicolons in this codebase",
                "you missed the null case",
                "use uv, not pip",
                "actually use tabs",
                "不对，这里用 pnpm",
                "不對，應該用 uv",
                "别用 npm",
                "我说过测试放在 tests 下",
                "違う、pnpm を使って",
                "아니, pnpm 써",
            ],
        );
    }

    #[test]
    fn requests_to_keep_something() {
        let cases = [
            "remember: ports start at 4000",
            "log this",
            "from now on, tabs",
            "记住：用 pnpm",
            "把这个，记下来",
            "以後都用 uv",
        ];
        assert_all(Some(Plain::Request), &cases);
        assert_all(Some(Plain::Rule), &["always run the linter first", "we never mock the database"]);
    }

    #[test]
    fn courtesies_are_passed_over() {
        for words in [
            "No, that's all, thanks.",
            "Nope, all good!",
            "No thank you, we're done for today",
            "Nothing else for now.",
            "不用了，谢谢",
        ] {
            assert_eq!(without_courtesies(words), "", "{words}");
        }
        assert_eq!(without_courtesies("No worries, but use pnpm"), "but use pnpm");
        for words in ["No, use pnpm, thanks", "No, that's no good.", "No, that's not fine", "No, do it all"] {
            assert_eq!(without_courtesies(words), words);
        }
    }

    #[test]
    fn look_alikes() {
        assert_all(Some(Plain::Harmless), &["no idea", "my mistake, i meant staging"]);
        assert_all(
            None,
            &[
                "stop the dev server",
                "do you remember that bug?",
                "log this error to sentry",
                "是不是要重启？",
                "the page always shows 0",
            ],
        );
    }
}
