"""The papers that methods paragraphs cite. Cite one in a sentence as `(Wilson 1927)`."""

from collections.abc import Iterable

PAPERS = {
    "Buderer 1996": "Buderer NMF. Acad Emerg Med 1996;3:895-900.",
    "Campbell 1994": "Campbell G. Stat Med 1994;13:499-508.",
    "Clopper and Pearson 1934": "Clopper CJ, Pearson ES. Biometrika 1934;26:404-413.",
    "DeLong et al. 1988": "DeLong ER, DeLong DM, Clarke-Pearson DL. Biometrics 1988;44:837-845.",
    "Dorfman and Alf 1969": "Dorfman DD, Alf E. J Math Psychol 1969;6:487-496.",
    "Efron 1987": "Efron B. J Am Stat Assoc 1987;82:171-185.",
    "Hand and Till 2001": "Hand DJ, Till RJ. Mach Learn 2001;45:171-186.",
    "Hanley and McNeil 1982": "Hanley JA, McNeil BJ. Radiology 1982;143:29-36.",
    "Holm 1979": "Holm S. Scand J Stat 1979;6:65-70.",
    "Korn and Graubard 1998": "Korn EL, Graubard BI. Surv Methodol 1998;24:193-201.",
    "Mann and Whitney 1947": "Mann HB, Whitney DR. Ann Math Stat 1947;18:50-60.",
    "McClish 1989": "McClish DK. Med Decis Making 1989;9:190-195.",
    "Mercaldo et al. 2007": "Mercaldo ND, Lau KF, Zhou XH. Stat Med 2007;26:2170-2183.",
    "Newcombe 2006": "Newcombe RG. Stat Med 2006;25:559-573.",
    "Obuchowski 1997": "Obuchowski NA. Biometrics 1997;53:567-578.",
    "Obuchowski and McClish 1997": "Obuchowski NA, McClish DK. Stat Med 1997;16:1529-1542.",
    "Simel et al. 1991": "Simel DL, Samsa GP, Matchar DB. J Clin Epidemiol 1991;44:763-770.",
    "Vickers and Elkin 2006": "Vickers AJ, Elkin EB. Med Decis Making 2006;26:565-574.",
    "Wilson 1927": "Wilson EB. J Am Stat Assoc 1927;22:209-212.",
    "Youden 1950": "Youden WJ. Cancer 1950;3:32-35.",
    "Zou and Donner 2008": "Zou GY, Donner A. Stat Med 2008;27:1693-1702.",
}


def cited_in(sentences: Iterable[str]) -> tuple[str, ...]:
    """Return the references of the papers that the sentences cite, in alphabetical order."""
    text = " ".join(sentences)
    return tuple(sorted(reference for name, reference in PAPERS.items() if name in text))
