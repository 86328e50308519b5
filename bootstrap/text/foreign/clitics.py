"""What a language writes as one token with a word: attached pronouns, prepositions and endings.

Each pattern matches a whole folded token, and its replacement gives a word that may be the host. They are tried in
order, and only on a token that is no word by itself.
"""

_SPANISH_PRONOUNS = "(?:me|te|se|nos|os)?(?:me|te|se|nos|os|l[aeo]s?)"
_ITALIAN_PRONOUNS = "(?:(?:me|te|se|ce|ve|glie)(?:l[aeio]|ne)|mi|ti|si|ci|vi|gli|ne|l[aeio])"
_ARABIC_PRONOUNS = "(?:هما|كما|ها|هم|هن|كم|نا|ه|ك|ي)"
_ARABIC_PARTICLES = "(?:[وف][بلك]?|[بلك])"

CLITICS = {
    "es": {
        # The pronouns bring a written accent: "tomándolo", "dámelo".
        **{
            f"(.*){accented}(.*?){_SPANISH_PRONOUNS}": rf"\1{plain}\2"
            for accented, plain in zip("áéíóú", "aeiou", strict=True)
        },
        f"(.+?){_SPANISH_PRONOUNS}": r"\1",
        "(.+)(?:me|te|se|nos|os|l[aeo]s?)": r"\1",
    },
    "it": {
        f"(.+r){_ITALIAN_PRONOUNS}": r"\1e",
        f"(.+(?:po|du|tra)r){_ITALIAN_PRONOUNS}": r"\1re",
        f"(.+?){_ITALIAN_PRONOUNS}": r"\1",
        f"(da|fa|sta|va|di)[mtclnv]{_ITALIAN_PRONOUNS}": r"\1",  # "dammi", "fallo"
    },
    "ar": {
        "[وف](..+)": r"\1",
        f"{_ARABIC_PARTICLES}?ال(..+)": r"\1",
        "[وف]?لل(..+)": r"\1",
        f"(..+)ت{_ARABIC_PRONOUNS}": r"\1ة",
        f"(..+?){_ARABIC_PRONOUNS}": r"\1",
        f"{_ARABIC_PARTICLES}(..+)": r"\1",
        f"{_ARABIC_PARTICLES}(..+)ت{_ARABIC_PRONOUNS}": r"\1ة",
        f"{_ARABIC_PARTICLES}(..+?){_ARABIC_PRONOUNS}": r"\1",
    },
    "he": {"[ובכלמשה](..+)": r"\1", "[וש][בכלמשה](..+)": r"\1", "[וש]?[משכ]ה(..+)": r"\1"},
    "tr": {"([^']+)'.+": r"\1"},  # a name's endings follow an apostrophe
    "ca": {"[ldsmnt]'(.+)": r"\1", "([^']+)'(?:l|ls|m|n|ns|s|t)": r"\1"},
}
