import spacy

from storymine.store.downloads.resources import DELTA_PACKAGE, delta_jars, spacy_model


def test_the_jars_hold_delta_and_nothing_that_spark_ships():
    names = [jar.name for jar in delta_jars()]
    group, artifact, version = DELTA_PACKAGE.split(":")
    assert f"{group}_{artifact}-{version}.jar" in names
    assert not [name for name in names if name.startswith(("org.apache", "com.fasterxml"))]


def test_the_spacy_model_loads_and_lemmatises():
    language = spacy.load(spacy_model(), exclude=["parser", "ner"])
    assert [token.lemma_ for token in language("the dogs ran")] == ["the", "dog", "run"]
