"""Common names, in lists by language or region. A name says nothing sure about its bearer.

Names that are also everyday words or places are left out, since text is searched for them.
"""

WOMAN, MAN = 0, 1

_LISTS = {
    "African": (
        "Ngozi Abena Chiamaka Thandiwe Adaeze Folake Wanjiru Imani Lakisha Tamika Keisha Latoya",
        "Kwame Kofi Chinedu Sipho Emeka Babatunde Kamau Jabari Jamal Darnell Tyrone DeShawn",
    ),
    "Arabic": (
        "Fatima Aisha Layla Maryam Zainab Khadija Salma Yasmin Huda Samira Amina Rania",
        "Mohammed Ahmed Omar Yusuf Hassan Ibrahim Khalid Mustafa Tariq Karim Ali Bilal",
    ),
    "Asian": (
        "Mei Xiuying Yuki Haruka Linh Seo-yeon Priya Ananya Lakshmi Keiko Ji-woo Deepika",
        "Wei Jianguo Hiroshi Takumi Minh Min-jun Rahul Arjun Sanjay Kenji Ji-hoon Vikram",
    ),
    "English": (
        "Emily Sarah Laura Anna Mary Jennifer Linda Elizabeth Susan Jessica Karen Nancy Lisa "
        "Margaret Sandra Ashley Emma Olivia Hannah Rachel Rebecca Amanda Melissa Michelle Helen "
        "Amy Alice Jane Julia Claire Kate Anne Patricia Barbara Allison Megan Nicole Lucy Sophie "
        "Katherine",
        "James Peter Thomas John Robert Michael William David Richard Joseph Charles Daniel "
        "Matthew Anthony Paul Steven Andrew Kevin Brian George Edward Ryan Jacob Eric Jonathan "
        "Adam Bob Tom Henry Jack Greg Brad Christopher Joshua Benjamin Samuel Oliver Liam Noah "
        "Patrick",
    ),
    "Hispanic": (
        "Maria Ximena Guadalupe Lucia Camila Valentina Carmen Juana Gabriela Alejandra Marisol "
        "Isabel",
        "Jose Diego Carlos Juan Luis Miguel Javier Pedro Alejandro Jorge Mateo Ricardo",
    ),
}
_SURNAMES = {
    "African": "Okafor Mensah Adeyemi Dlamini Mwangi Nwosu Boateng Diallo",
    "Arabic": "Haddad Mansour Khalil Nasser Saleh Darwish Hamdan Aziz",
    "Asian": "Wang Nguyen Tanaka Kim Patel Zhang Sharma Chen",
    "English": "Smith Walsh Clarke Miller Anderson Murphy Wilson Sullivan",
    "Hispanic": "Garcia Rodriguez Hernandez Lopez Martinez Ramirez Torres Gonzalez",
}
_KOREAN = (
    "서연 지은 민지 수빈 지영 은지 영희 미영 하은 서윤 혜진 지혜 은영 미경 영숙 예은 수진 민서",
    "민준 지훈 준호 현우 성민 동현 철수 영수 도윤 서준 상훈 준영 성호 정훈 영호 예준 민수 재훈",
)

# By list, the women's names and as many men's.
FIRST_NAMES = {origin: tuple(names.split() for names in both) for origin, both in _LISTS.items()}
SURNAMES = {origin: names.split() for origin, names in _SURNAMES.items()}
KOREAN_NAMES = tuple(names.split() for names in _KOREAN)
