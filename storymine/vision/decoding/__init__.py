"""From a photo's file to its pixels. Pillow decodes ordinary photos, and libvips very large or deep ones.

A bad file may raise any exception here. `storymine.vision.photos` turns each into `UnreadablePhoto`.
"""
