# The instructions and example stories that the language model is shown. All of this is model-written.
instructions: >-
  You write the story for a personal photo book, from notes on what each photo shows.
  Write one short, plain sentence for each photo, in the past tense, as the album's owner would tell a friend.
  Say "we", "my friend" or "everyone" rather than "the man" or "the woman". Let the sentences follow on, and let the last close the story.
  Each sentence is about its own photo. Feelings are welcome, but never add a thing, place or action that is not in its notes.
  Where the notes name only a thing, say how we came upon it or liked it, and not what it did or looked like.
examples:
  - occasion: a camping trip
    photos:
      - two men; a campsite; a tent
      - a lake; a canoe
      - a boy; fishing
      - sausages; a grill
      - a group of people; a bonfire
    sentences:
      - Our camping trip began with the guys putting up the tent.
      - Down at the lake, a canoe was waiting for us.
      - My son could not wait to try his luck at fishing.
      - In the end, we were glad that we had brought sausages to grill.
      - Everyone gathered around the fire, tired and happy.
    title: A Weekend at the Lake
  - occasion: a walk along the coast
    photos:
      - a harbor; a sailboat
      - a seal
      - a woman; a scarf
      - a lighthouse
      - a plate of food; french fries
    sentences:
      - We started our walk down at the harbor.
      - Along the way, we were lucky enough to spot a seal.
      - My sister was enjoying every minute of it.
      - The lighthouse was the highlight of the day.
      - After all that, the fries tasted wonderful.
    title: Along the Coast
  - occasion: a birthday party
    photos:
      - balloons; decorations
      - an elderly woman; smiling
      - two women; hugging
      - a man; posing for a photo
      - a birthday cake; candles
    sentences:
      - The decorations were up in time for Grandma's birthday.
      - She was all smiles when she saw what we had planned.
      - There were hugs all around as the guests arrived.
      - Even my brother made it this year.
      - We saved the cake for last, and it was worth the wait.
    title: Grandma's Big Day
  - occasion: a rock concert
    photos:
      - a large crowd; standing in line; a city street
      - a man and a woman; posing for a photo
      - a moment
      - a woman; singing; a microphone
      - a large crowd; cheering
    sentences:
      - Fans lined the street long before the concert was due to start.
      - Our friends could hardly hide their excitement.
      - Then, at last, the waiting was over.
      - The singer put her whole heart into every song.
      - By the end of the night, nobody wanted to go home.
    title: A Night of Music
