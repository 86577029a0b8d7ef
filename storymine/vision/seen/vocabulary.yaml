# The words that photos are scored against. This list is model-written, and was taken from no data set.
# After a slash come other words for the same thing: they are recognised in sentences, but not scored.
# No entry may say anything of a person's ethnicity, religion, health, sexuality or politics.

# Decided from the whole album.
occasions: [
  a wedding/married/newlyweds, a wedding reception, a birthday party/birthday, a child's birthday party,
  a graduation ceremony/graduation/graduated/graduates, a baby shower, a family gathering/reunion,
  a visit to the grandparents, a family dinner, a dinner with friends, a party with friends/party,
  a night out at a bar, an office party, a costume party, a formal gala/gala, a banquet,
  Christmas at home/christmas, Halloween, Thanksgiving dinner/thanksgiving, an Easter egg hunt/easter,
  New Year's Eve, St. Patrick's Day, the Fourth of July, a fireworks show,
  a backyard barbecue/barbecue/cookout, a picnic, a pool party, a parade, a street festival/festival,
  a carnival, a county fair, a music festival, a rock concert/concert/gig, an orchestra concert,
  a theatre play, a dance performance, a school play, a fashion show, a talent show, a circus,
  a protest march/protest/demonstration/protesters, a pep rally, an award ceremony, a military ceremony,
  a funeral/memorial service, an opening ceremony, a conference, a business meeting, a press conference,
  a seminar/workshop, a trade show, a comic convention/convention, a science fair, a day at school,
  a charity event/fundraiser, an art exhibition/exhibition, a museum visit, a car show, an air show,
  a dog show, a historical reenactment/reenactment, a rodeo, a marathon, a bike race, a car race,
  a horse race, a boat race/regatta, a track meet, a swim meet, a baseball game, a football game,
  a soccer match, a basketball game, a hockey game, a tennis match, a rugby match, a volleyball game,
  a round of golf, a wrestling match, a martial arts tournament, a skateboarding session, a game night,
  a bowling night, a day at the beach, a day at the lake, a day at the park, a day at the zoo,
  an aquarium visit, a day at an amusement park, a farm visit, a garden visit, a trip to the market,
  a shopping trip, a wine tasting, a meal at a restaurant, cooking at home, a baking day, a craft project,
  a home renovation, a construction project, moving house, a house tour, a quiet day at home,
  a day with the baby, a day with the dog, a day with the cat, a hike/hiking, a camping trip/camping,
  a fishing trip, a boat trip, a cruise, a ski trip, a snow day, a bike ride, a road trip, a train journey,
  a flight, a safari, a diving trip, a tropical holiday, a walk in the woods, a walk in the countryside,
  a walk along the coast, a trip to the mountains, a trip to the desert, sightseeing in a city,
  a city at night, a walk around town, a visit to an old town, a visit to a castle, a visit to ancient ruins,
  a visit to a historic building, a visit to a cemetery, a campus tour, a factory tour, a film shoot,
  the aftermath of a storm, a flood, a fire emergency,
]

# At most one of these is said of a photo. The first must stay first.
people: [
  no people, a man, a woman, an elderly man, an elderly woman, a boy, a girl, a baby, a man and a woman,
  two men, two women, two children, a man and a child, a woman and a child, three people,
  a family with children, a group of children, a group of men, a group of women, a group of people,
  a large crowd,
]

places: [
  a living room, a kitchen, a dining room, a bedroom, a bathroom, a hallway/corridor, a staircase/stairs,
  a garage, a porch, a balcony, a backyard/yard, a garden, a patio/deck, a rooftop, an office, a meeting room,
  a classroom, a lecture hall, a library, a laboratory/lab, a carpenter's workshop, a factory, a warehouse,
  a construction site, an art studio, a gym/gymnasium, a banquet hall, a ballroom, a dance floor,
  an auditorium, a theatre/theater, a stage, a nightclub/club, a bar/pub, a restaurant/diner, a cafe,
  a bakery, a hotel lobby/lobby, a hotel room, a shop/store, a supermarket, a shopping mall/mall, a market,
  a bookshop/bookstore, a museum, an art gallery/gallery, an exhibition hall, a church/chapel, a cathedral,
  a temple, a castle, a palace, ancient ruins/ruins, a cemetery/graveyard, a campus, a city street/street,
  a narrow alley/alley, a town square/square/plaza, a city skyline/skyline, a village, a neighborhood,
  a parking lot, a highway/freeway, a country road/road, a tunnel, a train station/station,
  a subway station/subway, an airport, the inside of a car, the inside of a bus, the inside of a plane,
  the deck of a boat, a harbor/marina/port, a pier/dock/boardwalk, a beach/shore, the ocean/sea,
  a rocky coast/coast/coastline, an island, a lake, a river, a stream/creek, a pond, a canal, a waterfall,
  a swimming pool/pool, a marsh/swamp, a forest/woods, a jungle/rainforest, a trail/path, a meadow,
  a grassy field/field, hills/hill, mountains/mountain, snowy mountains, a valley, a canyon, a cliff, a cave,
  a desert, a volcano, a glacier, a ski slope/slopes, a snowy landscape, a farm, a vineyard, an orchard,
  a pumpkin patch, a greenhouse, a park, a lawn, a playground, a campsite, a zoo, an aquarium,
  an amusement park, a fairground, a stadium, an arena, a baseball field, a football field, a soccer field,
  a basketball court, a tennis court, a golf course, a running track/track, a racetrack, an ice rink/rink,
  a skate park, a bowling alley, a casino, underwater, the night sky,
]

actions: [
  posing for a photo/posed/posing, taking a selfie/selfie, smiling/smiles/smiled, laughing/laughed,
  making funny faces, hugging/hug/hugged, kissing/kiss/kissed, holding hands, shaking hands, waving/waved,
  cheering/cheered, clapping/clapped, talking together, sitting at a table, sitting on the grass,
  standing in line, walking/walked, running/ran, jumping/jumped, dancing/dance/danced, singing/sang,
  sleeping/asleep/nap/slept, relaxing, reading/read, writing, drawing, painting a picture, taking photos,
  talking on the phone, working at a computer, watching a show, listening to a talk, giving a speech/speech,
  giving a presentation/presentation, receiving an award, receiving a diploma, cutting a ribbon,
  raising a toast/toast/toasted, drinking/drank, eating/ate, cooking/cooked, baking/baked, grilling/grilled,
  serving food, shopping, selling goods, cutting a cake, blowing out candles, opening presents, decorating,
  carving pumpkins, getting dressed, putting on makeup, walking down the aisle/aisle, exchanging vows/vows,
  throwing a bouquet, holding a baby, holding signs, marching/marched, saluting, waving flags, playing guitar,
  playing drums, playing piano, playing violin, playing brass instruments, performing on stage,
  playing records, acting in a play, juggling balls, playing cards, playing a board game, playing video games,
  playing pool, playing with toys, playing in the sand, playing in the water, playing in the snow,
  swinging on a swing, going down a slide, blowing bubbles, making crafts, flying a kite, swimming/swam/swim,
  diving, surfing/surfed, sunbathing, kayaking, rowing, sailing/sailed, fishing, hiking/hiked,
  rock climbing/climbing, sitting around a campfire, skiing/skied, snowboarding, sledding, ice skating,
  skateboarding, riding a bicycle/cycling, riding a motorcycle, riding a horse, riding a roller coaster,
  driving a car, walking a dog, feeding animals, petting an animal, gardening, digging, building something,
  repairing something, cleaning up, carrying boxes, running a race, crossing a finish line, playing soccer,
  playing football, playing basketball, swinging a bat, pitching a ball, throwing a frisbee, standing together,
  playing tennis, playing volleyball, playing golf, playing hockey, bowling, wrestling, boxing,
  doing martial arts, doing gymnastics, doing yoga, lifting weights, shooting at a target, fighting a fire,
  looking at exhibits, looking at the view,
]

things: [
  # People by their role or dress.
  a bride, a groom, a bride and groom, bridesmaids, groomsmen, graduates in caps and gowns, students,
  a speaker at a podium/speaker, an audience, a band, a singer, a musician, a choir, an orchestra,
  a marching band, dancers/dancer, cheerleaders, a clown, a mascot, Santa Claus/santa, a chef,
  a street vendor/vendor, a photographer, police officers/police, firefighters, soldiers/soldier,
  construction workers, runners/runner, cyclists, a sports team/team, a referee, sports fans/fans,
  # Clothes.
  a wedding dress/gown/veil, a dress, a suit/tuxedo, costumes/costume, a mask, face paint, a wig, a uniform,
  a hat, a party hat, a cowboy hat, a helmet, a crown/tiara, sunglasses, a winter coat/coat, a scarf,
  a t-shirt, a swimsuit, pajamas, shoes, boots, a backpack, a handbag/purse, jewelry/necklace,
  wedding rings/ring, a tattoo, an umbrella, armor,
  # Food and drink.
  a birthday cake, a wedding cake, a cake, cupcakes, cookies, a pie, pastries, doughnuts/donuts, ice cream,
  chocolate, candy/sweets, a dessert, bread, a sandwich, pancakes, eggs, cheese, a pizza, pasta, noodles,
  rice, soup, a salad, sushi, seafood, a roast turkey/turkey, chicken, a steak, grilled meat/meat, sausages,
  burgers/hamburger, hot dogs, french fries/fries, tacos, dumplings, snacks, popcorn,
  a plate of food/food/meal, a buffet, fruit, apples, oranges, bananas, strawberries, berries, grapes,
  watermelon, vegetables, tomatoes, peppers, corn, mushrooms, spices, dough, coffee, tea, beer, wine,
  champagne, cocktails/drinks, bottles, wine glasses, barrels,
  # Celebrations.
  balloons, presents/gifts, candles, decorations, confetti, a bouquet, a centerpiece, a set table,
  a Christmas tree, Christmas lights, ornaments, stockings, a wreath, a gingerbread house, pumpkins,
  carved pumpkins, a skeleton, Easter eggs, a pinata, fireworks, sparklers, lanterns, a bonfire/campfire/fire,
  a parade float/float, flags, an American flag, a banner, protest signs, a trophy, a medal,
  a certificate/diploma, a greeting card, a microphone, stage lights, a projector screen/slides, a whiteboard,
  a booth,
  # Indoors.
  a table, chairs, a sofa/couch, a bed, a desk, a bookshelf, books, a fireplace, a lamp, a chandelier,
  a mirror, a window, a door, a ceiling, stained glass, an altar, a clock, a television/tv, a computer,
  a laptop, a phone, a camera, a robot, electronics, machinery/machine, tools, a stove/oven, a pan/pot,
  a grill, a sink, a bathtub, a crib, a stroller, a high chair, toys, a teddy bear, a doll, building blocks,
  a board game, playing cards, a ball, a baseball bat/bat, bubbles, boxes, luggage/suitcase, a map,
  a newspaper, a menu, a ticket, old photographs, a poster, a handwritten note, a painting, a drawing,
  a sculpture, pottery, a scale model, a museum display, a dinosaur skeleton, fabric, a quilt, a blanket,
  yarn, souvenirs, clothes on a rack, a guitar, drums, a piano, a violin, a trumpet, a saxophone, turntables,
  # Built things.
  a house, a cabin, a cottage, a mansion, a barn, an old building, a modern building, a brick building,
  an abandoned building, a government building, skyscrapers, apartment buildings, a hotel, a storefront,
  a tower, a clock tower, a lighthouse, a windmill, a dome, an arch, columns, a gate, a stone wall, a fence,
  steps, rooftops, a courtyard, a gazebo, a bridge, a dam, a statue, a monument/memorial, a fountain,
  gravestones, a coffin/casket, a plaque, stone carvings, a cannon, a mural, graffiti, a sign, a street sign,
  a neon sign, a billboard, a street lamp, a bench, a picnic table, market stalls/stall, a food truck, a tent,
  a crane, scaffolding, rubble/debris, railway tracks, power lines, wind turbines, a Ferris wheel,
  a roller coaster, a carousel, a bouncy castle, a swing, a slide, a scoreboard, a finish line, city lights,
  traffic, a sandcastle, a snowman, beach chairs, a hammock,
  # Vehicles.
  a car, a classic car, a sports car, a race car, a car engine/engine, a limousine/limo, a taxi, a police car,
  a fire truck, a truck, a van, a camper van, a bus, a tram/trolley, a train, a steam train, a motorcycle,
  a scooter, a bicycle/bike, a skateboard, a tractor, an excavator, a tank, a horse-drawn carriage/carriage,
  a cable car, a ski lift, a boat, a sailboat, a fishing boat, a canoe/kayak, a ferry, a ship, a cruise ship,
  a surfboard, an airplane/plane, a fighter jet/jet, a helicopter, a hot air balloon, a rocket, a parachute,
  a kite,
  # Animals.
  a dog/puppy, a cat/kitten, a horse, a cow/cattle, sheep, a goat, a pig, a donkey, a llama, a rabbit/bunny,
  a squirrel, a deer, a bear, a fox, a wolf, a lion, a tiger, a leopard, an elephant, a giraffe, a zebra,
  a monkey, a gorilla, a panda, a koala, an otter, a meerkat, a moose, a camel, a kangaroo, a rhino, a hippo,
  a bison, a seal, a dolphin, a whale, a shark, fish, jellyfish, coral, a crab, a starfish, a turtle,
  a lizard, a snake, a crocodile/alligator, a frog, a bird, seagulls, pigeons, ducks, geese, a swan,
  hens/rooster, a parrot, an owl, an eagle, a hawk, a heron, flamingos, penguins, a peacock, a butterfly,
  a bee, an insect, a spider,
  # Nature.
  flowers/flower, roses, tulips, sunflowers, orchids, wildflowers, cherry blossoms/blossoms, water lilies,
  plants, a bush, ferns, a cactus, moss, grass, leaves, autumn leaves, trees, pine trees, palm trees,
  bare trees, a fallen tree/log, hay, crops, rocks/boulders, rock formations, sand, sand dunes/dunes,
  seashells/shells, mud, waves, a reflection in water/reflection, snow, ice, icicles, rain, fog/mist, smoke,
  clouds, storm clouds, a blue sky, a rainbow, lightning, a sunset/sunrise, the moon, stars, an aerial view,
]

# Pictures that are no scene. A photo that looks more like one of these than like any other word gives no other.
pictures: [a screenshot, a scanned page of text, a chart, a plain black image, a blank white image]

# Words for people in a sentence, and the entries of `people` that contradict them.
contradictions:
  - words: [man, men, guy, gentleman, husband, dad, father, brother, uncle, grandpa, grandfather, boyfriend, boy, son]
    by: [no people, a woman, an elderly woman, a girl, two women, a group of women]
  - words: [woman, women, lady, ladies, wife, mom, mother, sister, aunt, grandma, grandmother, girlfriend, girl, daughter]
    by: [no people, a man, an elderly man, a boy, two men, a group of men]
  - words: [he, him, his]
    by: [a woman, an elderly woman, a girl, two women, a group of women]
  - words: [she, her]
    by: [a man, an elderly man, a boy, two men, a group of men]
  - words: [child, children, kid, baby, toddler]
    by: [no people, a man, a woman, an elderly man, an elderly woman, a man and a woman, two men, two women, a group of men, a group of women]
  - words: [people, crowd, couple]
    by: [no people, a man, a woman, an elderly man, an elderly woman, a boy, a girl, a baby]
  - words: [person]
    by: [no people]

# A suit alone can look like a groom. The writer is told these words only in an album that looks like the occasion.
only_at:
  a wedding: [a bride, a groom, a bride and groom, bridesmaids, groomsmen, a wedding dress, exchanging vows, walking down the aisle, throwing a bouquet]
  a graduation ceremony: [receiving a diploma]
  an award ceremony: [receiving an award]
  a parade: [marching]
  a birthday party: [blowing out candles]
  a theatre play: [acting in a play]
  a rock concert: [a singer, a musician, a band]
  a day at the zoo: [a zoo]
  a camping trip: [a campsite]

# These say so little that they are safe at a lower score. One is given where people do nothing clearer.
plain_actions: [posing for a photo, smiling, talking together, sitting at a table, relaxing, walking, standing together]

# Adults are often taken for these.
unlikely: [a boy, a girl, a baby, two children, a man and a child, a woman and a child]
