"""Profiles of the supported languages other than English: their function words and regular endings."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Profile:
    """One language's function words and morphology. Each word list is a string of lower-case words."""

    determiners: str = ""
    prepositions: str = ""
    subjects: str = ""  # subject pronouns
    objects: str = ""  # object and clitic pronouns
    conjunctions: str = ""
    other_closed: str = ""
    mostly_closed: str = ""  # function words, listed above or not, that are occasionally content words
    auxiliaries: str = ""  # finite forms, which have no sense before a participle
    common: str = ""  # content words too frequent to indicate a topic
    titles: str = ""  # their full stop ends no sentence
    personal_titles: str = ""
    abbreviations: str = ""

    # Regular endings, as regex -> replacements. They fill gaps, since simplemma lists a form under only one lemma.
    plurals: Mapping[str, str] = field(default_factory=dict)
    adjectives: Mapping[str, str] = field(default_factory=dict)
    verbs: Mapping[str, str] = field(default_factory=dict)
    verb_forms: Mapping[str, str] = field(default_factory=dict)  # listed "muestran" implies "muestra"
    noun_forms: Mapping[str, str] = field(default_factory=dict)  # listed "Wege" implies "Wegen"
    reflexives: Mapping[str, str] = field(default_factory=dict)  # infinitive endings; these are separate lemmas

    # Regexes that must match a whole word.
    infinitive: str = ""
    participle: str = ""
    gerund: str = ""
    also_finite: str = ""  # of the three above, the forms that may be finite too
    rare_finite: str = ""  # the persons and moods that prose seldom has
    verb_sign: str = ""  # a form that shows its lemma to be a verb
    adjective: str = ""  # a lemma that is usually an adjective, though it has no feminine form
    adverb: str = ""

    head_first: bool = False  # whether a multiword expression inflects its first word rather than its last
    elides: bool = False  # whether an apostrophe ends a word, as in "l'eau"
    capitalises_nouns: bool = False
    spaces_words: bool = True


_SPANISH = Profile(
    determiners="""el la los las un una unos unas al del este esta estos estas ese esa esos esas aquel aquella aquellos
        aquellas mi mis tu tus su sus nuestro nuestra nuestros nuestras vuestro vuestra cada cualquier algún alguna
        algunos algunas ningún ninguna cuyo cuya cuyos cuyas otro otra otros otras""",
    prepositions="a ante con contra de desde durante en entre hacia hasta mediante para por según sin tras",
    subjects="yo tú él ella ello nosotros nosotras vosotros ellos ellas usted ustedes esto eso éste ésta éstos",
    objects="me te se nos os le les lo",
    conjunctions="y e o u ni pero sino que porque aunque si como cuando donde mientras pues",
    other_closed="""no sí mí ti qué quién quien quienes cual cuales cuál cómo dónde cuándo todo toda todos todas
        algo nada""",
    mostly_closed="sobre bajo para entre como una no",
    auxiliaries="""he has ha hemos han había habían habrá habría haya hayan
        es son fue fueron era eran será serán sea sean""",
    common="ser sido haber hay estar está están estaba tener tiene tienen hacer puede pueden más muy ya también",
    titles="sr sra sres srta dr dra prof ud uds",
    personal_titles="sr sra srta dr dra don doña señor señora",
    abbreviations="etc pág núm art aprox ee uu ej",
    plurals={"[aeioéó]": r"\g<0>s", "[lrdnjy]": r"\g<0>es", "ón": "ones", "z": "ces"},
    adjectives={"o": "a os as", "[ae]": r"\g<0>s", "[lnr]": r"\g<0>es", "or": "ora oras", "z": "ces"},
    verbs={
        "(?<=..)ar": "o as a an e es en ado ada ados adas",  # "dar", "ser" and "ver" are irregular
        "(?<=..)[ei]r": "o e es en a as ido ida idos idas",
    },
    verb_forms={"(?<=..)([ae])n": r"\1 \1s o", "(?<=..)ieron": "o"},
    reflexives={"r": "rse"},
    infinitive=".*[aeií]r(se|l[oae]s?|nos)?",
    participle=".*([aií]d|ech|ich|uest|iert|rit|ist|uelt|uert)[oa]s?",
    gerund=".*[aáeé]ndo(se|l[oae]s?|nos)?",
    also_finite=".*(uest|iert|ech|ist|uelt|rit|[pm]id|uid)[oa]s?",
    rare_finite=".*([oéi]|[aei]s|d)",
    verb_sign=".*(ndo|[aei]mos)",
    adjective=".{2,}(al|ble|nte|lar|il|ista|ense|ior|az|oz)",
    adverb=".{3,}mente",
    head_first=True,
)
_FRENCH = Profile(
    determiners="""le la les l' un une des du au aux ce cet cette ces mon ma mes ton ta tes son sa ses notre nos votre
        vos leur leurs chaque quelque quelques plusieurs aucun aucune quel quelle quels quelles""",
    prepositions="à de d' en dans par pour sur sous avec sans chez entre contre depuis pendant selon parmi dès jusqu'",
    subjects="je j' tu il elle on nous vous ils elles c' ça cela ceci celui celle ceux celles qui",
    objects="me m' te t' se s' lui y ne n'",
    conjunctions="et ou mais donc ni que qu' si comme quand lorsque lorsqu' puisque puisqu' parce dont où",
    other_closed="moi toi soi eux quoi lequel laquelle lesquels lesquelles tout toute tous toutes rien l d qu",
    mostly_closed="pas vers or car avant après devant entre contre son ton",
    auxiliaries="ai a avons avez ont avait avaient aura aurait ait suis est sommes êtes sont était étaient sera soit",
    common="être été avoir faire peut peuvent doit plus très aussi même bien",
    titles="mm mme mlle dr pr st ste",
    personal_titles="m mm mme mlle dr monsieur madame",
    abbreviations="etc cf av bd art env ex",
    plurals={"[^sxz]": r"\g<0>s", "al": "aux", "[ae]u": r"\g<0>x"},
    adjectives={
        "[^esx]": r"\g<0>e \g<0>s \g<0>es",
        "e": "es",
        "s": "se ses",
        "al": "aux",
        "f": "ve ves",
        "x": "se ses",
    },
    verbs={"er": "e es ent é ée és ées ant", "ir": "i ie is ies", "dre": "du due dus dues"},
    verb_forms={"aient": "ions", "([^i])ent": r"\1e \1es"},
    infinitive=".*(er|ir|[dtriuvpc]re)",
    participle=".*([éiu]e?s?|(fai|di|cri|ver|ffer|ui|in|mor)te?s?|ises?)",
    gerund=".*ant",
    also_finite=".*(i[est]|is?es?|ies|ue|ues|ure|ire|[dtvp]re|[dnr]u[st]|nt|tes?)",
    rare_finite=".*(es|[^aio]s|ez|ai|a)",
    verb_sign=".*(ait|ant|ez|é)",
    adjective=".{2,}(ique|ble|aire|iste|oire|ile|ide)",
    adverb=".*(amment|emment|[éi]ment|(l|iv|us|qu|ir|nt|èr|bl|st|ct)ement)",
    head_first=True,
    elides=True,
)
_ITALIAN = Profile(
    determiners="""il lo la i gli le l' un uno una un' del dello della dei degli delle dell' al allo alla ai agli alle
        all' dal dallo dalla dai dagli dalle dall' nel nello nella nei negli nelle nell' sul sullo sulla sui sugli sulle
        sull' col questo questa questi queste quest' quel quello quella quei quegli quelle quell' mio mia miei mie tuo
        tua suo sua suoi sue nostro nostra nostri nostre vostro vostra ogni qualche alcuni alcune nessun nessuna""",
    prepositions="di d' a ad da in con su per tra fra senza contro durante",
    subjects="io tu lui lei noi voi loro egli essa esso essi esse ciò chi",
    objects="mi ti si ci vi ne li c' s' m' non",
    conjunctions="e ed o ma che se perché come quando mentre dove né però cui",
    other_closed="me te sé quale quali tutto tutta tutti tutte niente nulla",
    mostly_closed="verso sotto sopra dopo secondo non",
    auxiliaries="ho hai ha abbiamo avete hanno aveva avevano avrà abbia sono è siamo siete era erano fu sarà sia viene",
    common="essere avere fare può possono deve più molto anche già",
    titles="sig dott prof avv ing on",
    personal_titles="sig dott prof signor signora",
    abbreviations="ecc pag art es",
    plurals={"[oe]": "i", "a": "e", "io": "i", "([cg])a": r"\1he", "([cg])o": r"\1hi"},
    adjectives={"o": "a i e", "e": "i", "([cg])o": r"\1hi \1he"},
    verbs={"are": "o i a ano ato ata ati ate", "ere": "o i e a ono uto uta uti ute", "ire": "e ono ito ita iti ite"},
    verb_forms={"ano": "a", "ono": "o"},
    reflexives={"e": "si"},
    infinitive=".*([aeir]re|[aei]rsi)",
    participle=".*([aiu]t|tt|[eoiu]s|ss|[lnrs]t)[oaie]",
    gerund=".*[ae]ndo",
    also_finite=".*([aiu]te|(tt|[eoiu]s|ss|[lnrs]t|[^aeiou]{2}it)[oaie])",
    rare_finite=".*([^nm]o|i|te)",
    verb_sign=".*(ndo|iamo)",
    adjective=".{2,}(ale|bile|nte|are|ile|ista|ese|ore)",
    adverb=".{3,}mente",
    head_first=True,
    elides=True,
)
_PORTUGUESE = Profile(
    determiners="""o a os as um uma uns umas do da dos das no na nos nas ao aos à às pelo pela pelos pelas num numa este
        esta estes estas esse essa esses essas aquele aquela deste desta desse dessa neste nesta nesse nessa meu minha
        meus minhas teu tua seu sua seus suas nosso nossa nossos nossas cada qualquer algum alguma alguns algumas nenhum
        nenhuma outro outra outros outras cujo cuja""",
    prepositions="de d' em por para com sem entre contra desde até após durante sob sobre perante",
    subjects="eu tu ele ela nós vós eles elas você vocês isto isso aquilo quem",
    objects="me te se lhe lhes vos lo la los las não",
    conjunctions="e ou mas nem que porque como quando onde enquanto embora pois",
    other_closed="mim ti si dele dela deles delas qual quais todo toda todos todas tudo nada algo",
    mostly_closed="para entre como sobre pelo não",
    auxiliaries="tenho tem temos têm tinha tinham terá teria havia é são foi foram era eram será serão seja sejam",
    common="ser sido ter haver há estar está estão fazer pode podem mais muito já também",
    titles="sr sra dr dra prof eng",
    personal_titles="sr sra dr dra senhor senhora dom dona",
    abbreviations="etc pág art ex av",
    plurals={"[aeiouéóã]": r"\g<0>s", "[rz]": r"\g<0>es", "ão": "ões", "m": "ns", "l": "is"},
    adjectives={"o": "a os as", "[ae]": r"\g<0>s", "l": "is", "or": "ora ores oras", "z": "zes"},
    verbs={"(?<=..)ar": "o as a am e em ado ada ados adas", "(?<=..)[ei]r": "o e es em a ido ida idos idas"},
    verb_forms={"([ae])m": r"\1"},
    infinitive=".*[aeioô]r",
    participle=".*([aií]d|eit|ost|ert|it|ist)[oa]s?",
    gerund=".*[aeio]ndo",
    also_finite=".*(eit|ost|ert|it|ist|uid)[oa]s?",
    rare_finite=".*([oi]|[aei]s)",
    verb_sign=".*(ndo|[aei]mos)",
    adjective=".{2,}(al|vel|nte|lar|il|ista|ense|ior|az|oz)",
    adverb=".{3,}mente",
    head_first=True,
    elides=True,
)
_GERMAN = Profile(
    determiners="""der die das den dem des ein eine einen einem einer eines kein keine keinen keinem keiner dieser diese
        dieses diesen diesem jeder jede jedes jeden jedem mein meine meinen meinem meiner dein deine seine seinen
        seinem seiner seines ihre ihren ihrem ihrer ihres unser unsere unseren unserer alle allen aller einige
        im am zum zur vom beim ins ans""",
    prepositions="""in an auf aus bei mit nach von vor zu für gegen ohne um durch über unter zwischen seit bis
        hinter neben""",
    subjects="ich du er sie es wir ihr man wer was",
    objects="mich dich sich uns euch mir dir ihm ihn ihnen",
    conjunctions="und oder aber denn sondern dass daß weil wenn ob als wie während obwohl damit wo",
    other_closed="nicht dies nichts etwas alles dessen deren denen welche welcher welches",
    mostly_closed="nicht meine meinen",
    auxiliaries="habe hast hat haben hatte hatten hätte bin bist ist sind war waren sei wäre wird werden wurde wurden",
    common="sein worden kann können muss müssen soll will auch noch nur schon sehr so mehr dann",
    titles="dr prof hr fr nr st bzw ca vgl ggf " + " ".join(map(str, range(1, 32))),  # "am 3. Oktober"
    personal_titles="dr prof herr herrn",
    abbreviations="usw etc str abs mio mrd",
    plurals={"ung|heit|keit|ion|schaft": r"\g<0>en", "e[lr]": r"\g<0>s"},
    noun_forms={"e[lr]?": r"\g<0>n"},
    adjectives={"[^e]": r"\g<0>e \g<0>en \g<0>er \g<0>es \g<0>em"},
    verbs={"en": "e t te ten", "([dt])en": r"\1et \1ete"},
    infinitive=".*(en|[lr]n|tun)",
    participle=r"\w*ge\w{2,}(t|en)|.*iert|(be|ver|er|ent|zer).*t",
    gerund=".*e[lr]?nd(e[mnrs]?)?",
    also_finite="(?!ge).*(t|n)|ge(h|b|lt|hör|scheh|winn|nieß|ling)(en|t)",
    rare_finite=".*([^t]e|st)",
    verb_sign=".*([^s]t|e[lr]?nd)",
    capitalises_nouns=True,
)
_DUTCH = Profile(
    determiners="de het een deze die dit dat geen elk elke ieder iedere mijn jouw uw onze hun alle sommige welke",
    prepositions="in op aan van voor met naar bij uit door over onder tussen tegen zonder om tot na sinds tijdens te",
    subjects="ik jij je u hij zij ze wij we jullie men wie wat er",
    objects="me mij jou zich hem ons hen",
    conjunctions="en of maar want omdat als dan toen terwijl hoewel zodat waar",
    other_closed="niet iets niets alles 's",
    mostly_closed="haar niet",
    auxiliaries="heb hebt heeft hebben had hadden ben bent is zijn was waren word wordt worden werd werden",
    common="kan kunnen moet moeten zal zullen zou wil ook nog al wel zo meer zeer",
    titles="dhr mevr mw dr prof ir mr drs bijv nr",
    personal_titles="dhr mevr mw dr prof meneer mevrouw",
    abbreviations="enz etc blz ca",
    plurals={"e|e[lrn]": r"\g<0>s", "ing|[^aeiou]{2}": r"\g<0>en"},
    adjectives={"ig|ijk|isch|[^aeiou]{2}": r"\g<0>e"},
    verbs={"([^aeiou]{2})en": r"\1 \1t", "aan": "aat"},
    verb_forms={"([^aeiou])t": r"\1"},
    infinitive=".*(en|aan|ijn)",
    participle=r"\w*ge\w{2,}([dt]|en)|(be|ver|her|ont).*[dt]",
    gerund=".*ende?",
    also_finite="(?!ge).*(t|n)",
    verb_sign=".*([^s]t|[ae]nde?)|.*ge.*d",
    adjective=".{2,}(ig|lijk|isch|baar|loos|zaam|ief)",
)
_CHINESE = Profile(
    determiners="这 那 这个 那个 这些 那些 这种 该 每 各 某 此 其 一个 一些 一种",
    prepositions="在 从 向 于 以 被 把 将 对于 关于 由 自 至 为了",
    subjects="我 你 您 他 她 它 我们 你们 他们 她们 它们 自己 谁 什么",
    conjunctions="和 与 及 以及 或 或者 而 但 但是 并 并且 而且 因为 所以 如果 虽然 则 因此",
    other_closed="的 了 着 之 吗 呢 吧 啊 所 等 个 不 一",
    common="是 有 为 也 都 就 又 还 很 会 能 要 可以 到 对 上 中 后 地 得 过",
    spaces_words=False,
)

PROFILES = {
    **{"es": _SPANISH, "fr": _FRENCH, "it": _ITALIAN, "pt": _PORTUGUESE},
    **{"de": _GERMAN, "nl": _DUTCH, "zh": _CHINESE},
}
