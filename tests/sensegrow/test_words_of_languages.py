"""Which tokens of another language are taken for a user's words. The texts and the wordnets are model-written.

In each text, [[this]] must be found, and nothing else.
"""

import dataclasses
import re
import unicodedata

import numpy as np
import pytest

import sensegrow
from sensegrow.bootstrap.evidence.model_parts import WORDNET
from sensegrow.bootstrap.tagging.dictionaries import dictionary_model
from sensegrow.bootstrap.tagging.targets import choose_inventory

_MARK = re.compile(r"\[\[(.+?)\]\]")

CASES = {
    "es": (
        "dar.v parar.v comer.v tomar.v cuenta.n vino.n sobre.n",
        [
            "La llave de la casa es para ti, como dije.",
            "Llegó por curiosidad, no para quedarse, y cantó en do mayor.",
            "El tren [[para]] en la estación.",
            "Mi abuelo cuenta historias y ella vino ayer.",
            "Abrió una [[cuenta]] y pidió el [[vino]] tinto.",
            "Metió la carta en un [[sobre]] y lo dejó sobre la mesa.",
            "[[Dáselo]] a Juan, que quiere [[comérselo]] y sigue [[tomándolas]].",
            "El tomate está maduro.",
            "[[Cuenta]]: un depósito en el banco.",
        ],
    ),
    "fr": (
        "entrer.v ferme.n été.n son.n cœur soeur livre",
        [
            "Le choix entre deux routes a été difficile.",
            "Il [[entre]] dans la [[ferme]] et il ferme la fenêtre.",
            "En [[été]], le [[son]] de la cloche réveille son chien.",
            "Le facteur [[livre]] un [[livre]].",
            "Ma [[sœur]] a le [[coeur]] léger.",
            "Vers l ' [[été]] , tout change .",
        ],
    ),
    "it": (
        "dare.v portare.v legge.n",
        [
            "Il figlio dei vicini viene dalla città e legge il giornale.",
            "Voglio [[darglielo]], ma tu [[portalo]] qui.",
            "Il portale della chiesa è protetto dalla [[legge]].",
        ],
    ),
    "de": (
        "Essen.n Schloss.n Straße Maß Weg.n",
        [
            "Wir essen Brot, und der Wirt schloss die Tür.",
            "Das [[Essen]] kommt aus der Küche des [[Schlosses]].",
            "Die Masse der Leute steht auf der [[Strasse]].",
            "Die [[Maße]] stimmen auf allen [[Wegen]], auch wegen des Regens.",
        ],
    ),
    "tr": (
        "Irmak ılık İstanbul",
        ["[[ILIK]] su ve İLİK kemiği.", "Bu [[ırmak]] [[İSTANBUL]] değil, [[İstanbul'da]] da değil."],
    ),
    "ar": ("مدرسة أرض", ["هذه [[مَدْرَسَةٌ]] على [[ارض]] واسعة.", "ذهبت إلى [[مدرستها]] ثم [[بالمدرسة]] نامت."]),
    "he": ("ספר", ["זה [[סֵפֶר]] טוב, וזה כתוב [[בספר]].", "יש מספר אחד."]),
    "hr": ("kuća", ["Dvije [[kuće]] stoje uz cestu."]),
    "nb": ("hus", ["[[Huset]] er stort."]),
    "zh": ("X光 卡拉OK", ["他拍了[[X光]]，又去唱[[卡拉ok]]。", "这是Y光。"]),
}


def grown(folder, code, words, corpus):
    rows = ["lemma,pos,sense,definition"]
    for word in words.split():
        lemma, _, pos = word.partition(".")
        rows += [f"{lemma},{pos},first,one", f"{lemma},{pos},second,two"]
    (folder / "senses.csv").write_text("\n".join(rows))
    (folder / "corpus.txt").write_text("\n\n".join(corpus))
    options = {"language": code, "inventory": folder / "senses.csv", "rounds": 1, "workers": 1, "closed": True}
    return sensegrow.grow(folder / "corpus.txt", folder / "run", **options)


@pytest.mark.parametrize("code", CASES)
def test_a_listed_word_is_found_and_its_look_alikes_are_not(code, tmp_path):
    words, marked = CASES[code]
    texts = [_MARK.sub(r"\1", text) for text in marked]
    found = grown(tmp_path, code, words, texts).tag(texts)
    assert [[label.word for label in labels] for labels in found] == [_MARK.findall(text) for text in marked]


def test_an_inventory_with_decomposed_accents_has_its_plurals(tmp_path):
    run = grown(tmp_path, "fr", unicodedata.normalize("NFD", "clé.n"), ["Les clés sont là."])
    assert [(label.word, label.lemma) for label in run.tag("Voici les clés.")] == [("clés", "clé")]


def test_gold_names_a_turkish_word_with_its_capital(cli, write, tmp_path):
    run = grown(tmp_path, "tr", "Irmak", ["Irmak akıyor."])
    gold = write("gold.csv", "text,lemma,sense\nBu [[ırmak]] derin.,Irmak,first\n")
    assert cli("evaluate", gold, "--run", run.path, "--json").rows()[0]["answered"] == 1


def test_words_in_turkish_capitals_choose_the_dotless_lemma(write):
    table = write("senses.csv", "lemma,sense,definition\nsınır,border,hudut\nsinir,nerve,lif\n")
    chosen = choose_inventory(dictionary_model(language="tr"), ["SINIR"], str(table))
    assert chosen.lemma.to_pylist() == ["sınır"]


def test_a_pointed_hebrew_wordnet_serves_unpointed_text(cli, write):
    entries = [("06410904-n", "סֵפֶר"), ("09838370-n", "סַפָּר"), ("04379964-n", "שֻׁלְחָן")]
    wordnet = write("he.tab", "# Small\theb\n" + "".join(f"{synset}\theb:lemma\t{word}\n" for synset, word in entries))
    rows = cli("tag", "--wordnet", wordnet, "--text", "יש ספר על שולחן גדול.", "--json").rows()
    assert [row["lemma"] for row in rows] == ["ספר", "שלחן"]
    stored = dictionary_model(str(wordnet)).load(WORDNET)
    assert len(stored.senses(stored.entries("סֵפֶר")[0])) == 2

    # Another release may have put a word's senses in another order, but not have other senses.
    swapped = dataclasses.replace(stored, key=stored.key.take(np.array([1, 0, 2])))
    moved = dataclasses.replace(stored, key=stored.key.take(np.array([2, 1, 0])))
    assert (stored.is_same_wordnet(swapped), stored.is_same_wordnet(moved)) == (True, False)
