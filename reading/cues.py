"""The words with which a reply denies, supposes, hedges, affirms, corrects or withdraws a thing.

They are parts of patterns, shared by the readers of answers, grades, verdicts and confidences.
"""

DENIES = (
    r"(?:\b(?:not|never|cannot|nor|neither|hardly|far from|instead of|anything but|nicht|keine?)\b"
    r"|n['’]t\b|不是)"
)
SUPPOSES = (
    r"(?:\b(?:if(?! i (?:had to|have to|must))|unless|whether|suppose|assume|had it|otherwise)\b"
    r"|다면)"
)
HEDGES = r"\b(?:maybe|perhaps|possibly|probably|alternatively|(?:could|might|may)(?: also)? be)\b"
CONCLUDES = (
    r"(?:so|therefore|thus|hence|finally|in (?:conclusion|summary)|따라서|그러므로|因此|所以|故)"
    r"(?![a-z])"
)

# Korean says what becomes of a word after it, so a value counts only before an affirming ending.
COPULA = r"(?:입니다|이다|임|이에요|예요|이었습니다|였습니다)"
AFFIRMS = (
    r"(?:\** ?(?:정도)?(?:[을를이]|처리|결정|으?로 ?(?:평가|판단|결정|분류|판정))? ?"
    rf"(?:{COPULA}|(?:합|됩|줍|드립|부여합|해야 ?합|(?:하겠|주겠|했|하였|되었)습)니다"
    r"|한다|함|해요|된다|됨))"
)
KOREAN_NOT = r"아[니닙닌님]"
DENIED_AFTER = rf"(?:번?[이가은는]? ?(?:{KOREAN_NOT}|오답)|[不错])"

WITHDRAWS = (
    r"\b(?:scratch that|no,? wait|(?:wait|oops),? no\b(?! \w)|i made an? (?:mistake|error)"
    r"|i(?:'ll| will)? (?:take (?:that|it) back"
    r"|(?:revise|change|lower|raise|retract) (?:my|that|it|this|the (?:score|rating|grade)))\b)"
)
CORRECTS = (
    r"(?:\b(?:(?:wait|actually|correction|sorry|oops)\**[,:.!—]"
    r"|on (?:second thoughts?|reflection)\b|(?:i|let me) (?:reconsider|revise|correct my|was wrong)"
    r"|(?:revised|corrected|updated)(?= ?\Z| (?:answer|score|rating|grade|verdict|confidence)))"
    rf"|{WITHDRAWS}|정정|다시 보니)"
)
# As in "Actually, make that 3".
AMENDS = (
    rf"{CORRECTS}[ ,:]{{0,3}}(?:no[,:] )?(?:make (?:that|it) |it(?: should be| is|'s) |I meant? )?"
)
# One of these is in every correction, and is far faster to find.
AMENDS_CUES = (
    "wait|actually|correct|sorry|oops|second thought|reflection|reconsider|revise|was wrong|"
    "scratch|updated|i made|정정|다시 보니"
)
# A judge says these of the answer before it. Only one who answers means their own work.
FINDS_FAULT = (
    r"\b(?:(?:that|this)(?: is|'s| was) (?:wrong|incorrect|not right)"
    r"|on second thought|correction:)|정정"
)
REWORKS = (
    r"\b(?:wait|actually|redo|re-?(?:check|calculat|comput|consider|evaluat)\w*|mistake)\b"
    r"|[\n.] *no[,.]|다시|아니"
)
