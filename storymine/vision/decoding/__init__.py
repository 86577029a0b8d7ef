"""From a photo's file to its pixels. Pillow decodes ordinary photos, and libvips very large or deep ones.

Whatever is wrong with a file is raised as some exception, which `storymine.vision.photos` reports.
"""
