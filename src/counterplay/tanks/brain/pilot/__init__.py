"""What a learner senses and how it drives.

Every function here is given one tank's own record and never the battle, so it cannot know more than a
real robot does, and the real game can feed it just as well.
"""
