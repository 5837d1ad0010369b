from dashboard.components.uploaded import Uploads


def test_copies_and_namesakes_are_kept_but_a_file_sent_again_counts_once():
    uploads = Uploads()
    uploads.add([("a.txt", b"One"), ("a.txt", b"One")])
    uploads.add([("a.txt", b"One"), ("copy.txt", b"One"), ("a.txt", b"Two")])
    names = [file.name for file in uploads.files.values()]
    assert names == ["a.txt", "a (2).txt", "copy.txt", "a (3).txt"]
    assert uploads.notes == ["Already here, and counted once: a.txt."]
