from storymine.rules.stored import StoredRules
from storymine.schemas import RULES
from storymine.store.lineage import Record
from storymine.store.tables import Part, Tables
from tests.brute_force_rules import rule_table


def test_each_pinned_version_is_loaded_once(tmp_path):
    tables, part, snapshots = Tables(str(tmp_path)), Part(RULES, key="key"), {}
    for word in ("old", "new"):
        tables.write(part, rule_table([((1,), word, 3, 3, 1.0)]), Record(digest=word))
        snapshots[word] = tables.snapshot(part)
    for word, snapshot in snapshots.items():
        index = StoredRules(tables.root, snapshot).index()
        assert index.infer([[1]]).to_pylist()[0][0]["word"] == word
        assert StoredRules(tables.root, snapshot).index() is index
